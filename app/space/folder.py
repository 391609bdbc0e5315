"""Writes a folder that runs as a Space: Scenehop's code, and a gallery or the name of a study's storage."""

import shutil
import sysconfig
from collections.abc import Sequence
from importlib import import_module, metadata
from pathlib import Path

import scenehop
from scenehop import Gallery, ScenehopError
from scenehop.app.portable import copy_gallery
from scenehop.app.study.design import read_text
from scenehop.app.study.editors import module_of
from scenehop.app.study.frozen import Frozen, open_pictures
from scenehop.app.study.log import replace_file
from scenehop.app.study.paperwork import templates
from scenehop.gallery import BUILT_IN
from scenehop.systems import load_system

GALLERY, SYSTEMS = "pictures.gallery", "systems"
FOLDERS, FILES = ("scenehop", GALLERY, SYSTEMS), ("app.py", "README.md", "requirements.txt", "LICENSE", "NOTICE")
_MARK = '"""Written by `scenehop space`."""'
_ROOMS = "app", "assets", "editor", "retrieval"
_PACKAGE = Path(scenehop.__file__).parent


def write_search(
    out: Path, gallery: str | None, systems: Sequence[str] = (), requirements: Path | None = None
) -> Gallery | None:
    """Writes the search page's Space, and returns its copy of the gallery. It makes the built-in ones itself."""
    more, modules = read_text(requirements) if requirements else "", _own_modules(systems)
    copy, galleries = None, repr([gallery] if gallery else [*BUILT_IN])
    source = None if gallery is None or gallery in BUILT_IN else open_pictures(gallery)
    if source is not None:
        if source.folder.resolve().is_relative_to(out.resolve()):
            raise ScenehopError(f"The gallery lies inside {out}, which is written anew. Choose another folder.")
        _check_embedder(source)
        galleries = f"[Path(__file__).with_name({GALLERY!r})]"
    served = f", {[*systems]!r}, Path(__file__).with_name({SYSTEMS!r})" * bool(systems)
    _write(out, f"host.serve_search({galleries}{served})", more, uploads=True)
    for name, content in modules.items():
        replace_file(out / SYSTEMS / name, content)
    if source is not None:
        copy_gallery(source, source.ids, out / GALLERY)
        copy = Gallery.open(out / GALLERY)
    for spec in systems:  # so that one that breaks says so here, and not in the Space's log
        tried = Gallery.open(gallery or "sketches") if copy is None else copy
        load_system(spec).session(tried, tried.opening).ask("add a dog", 1)
    return copy


def write_study(out: Path, frozen: Frozen, bucket: str | None) -> None:
    """Writes a study's Space. Anyone can read it, so it holds nothing of the study but its modules' requirements."""
    _check_embedder(frozen.gallery)
    embeds = any(each.needs_embeddings for each in frozen.design.conditions) or frozen.gallery.looks is not None
    more = read_text(path) if (path := frozen.folder / "requirements.txt").exists() else ""
    _write(out, f"host.serve_study({bucket!r})", more, study=True, embeds=embeds)


def _check_embedder(gallery: Gallery) -> None:
    if Path(model := gallery.about.get("embedding", "")).is_absolute():
        raise ScenehopError(
            f"These pictures were embedded by the model in {model}, which a Space cannot load. Put that model on the "
            "Hub, and index them with its name there."
        )


def _own_modules(systems: Sequence[str]) -> dict[str, bytes]:
    """The systems' files by name, but for those of installed packages, which the Space installs itself."""
    files = {}
    for spec in systems:
        load_system(spec)
        if (module := module_of(spec)) and not module.is_relative_to(sysconfig.get_path("purelib")):
            if module.name != f"{spec.partition(':')[0]}.py":
                raise ScenehopError(
                    f"For a Space, keep the system {spec} in one file, or in a package that pip installs."
                )
            files[module.name] = module.read_bytes()
    return files


def _write(
    out: Path, call: str, more: str, *, study: bool = False, uploads: bool = False, embeds: bool = False
) -> None:
    """Writes the code, an app.py that makes `call`, and the requirements with `more` after them."""
    ours = (out / "app.py").is_file() and (out / "app.py").read_bytes().startswith(_MARK.encode())
    if not ours and out.exists() and (out.is_file() or any(each.name[0] != "." for each in out.iterdir())):
        raise ScenehopError(f"{out} holds other files. Choose a new or an empty folder.")
    imports = "from pathlib import Path\n\n" * ("Path(" in call) + "from scenehop.app.space import host"
    replace_file(out / "app.py", f"{_MARK}\n\n{imports}\n\n{call}\n".encode())  # torn, it would disown the folder
    for name in FOLDERS:
        if (out / name).exists():
            shutil.rmtree(out / name)
    made_here = shutil.ignore_patterns("__pycache__", ".*")  # compiled files hold this machine's paths
    shutil.copytree(_PACKAGE, out / "scenehop", ignore=made_here)
    for room in _ROOMS:
        if not (_PACKAGE / room).exists():
            shutil.copytree(import_module(f"scenehop.{room}").__path__[0], out / "scenehop" / room, ignore=made_here)
    values = {"gradio": metadata.version("gradio"), "study": study, "uploads": uploads, "embeds": embeds}
    files = _legal_and_requirements() | {"README.md": templates.get_template("space-readme.md.jinja").render(values)}
    files["requirements.txt"] += more
    for name, text in files.items():
        (out / name).write_text(text, "utf-8")


def _legal_and_requirements() -> dict[str, str]:
    if not (_PACKAGE / _ROOMS[0]).exists():  # a checkout
        return {name: _PACKAGE.with_name(name).read_text("utf-8") for name in ("requirements.txt", "LICENSE", "NOTICE")}
    installed = metadata.distribution("scenehop")
    needed = "".join(f"{each}\n" for each in installed.requires or () if "extra ==" not in each)
    legal = {name: installed.read_text(f"licenses/{name}") or "" for name in ("LICENSE", "NOTICE")}
    return legal | {"requirements.txt": needed}
