"""Writes a folder that runs as a Space: Scenehop's code, and a gallery or the name of a study's storage."""

import shutil
from importlib import import_module, metadata
from pathlib import Path

import scenehop
from scenehop import Gallery, ScenehopError
from scenehop.app.portable import copy_gallery
from scenehop.app.study.design import read_text
from scenehop.app.study.frozen import Frozen
from scenehop.app.study.log import replace_file
from scenehop.app.study.paperwork import templates
from scenehop.gallery import BUILT_IN

GALLERY = "pictures.gallery"
FOLDERS, FILES = ("scenehop", GALLERY), ("app.py", "README.md", "requirements.txt", "LICENSE", "NOTICE")
_MARK = '"""Written by `scenehop space`."""'
_ROOMS = "app", "assets", "editor", "retrieval"
_PACKAGE = Path(scenehop.__file__).parent


def write_search(out: Path, gallery: str | None) -> Gallery | None:
    """Returns the copy of the gallery, if the Space needs one: it makes the built-in ones itself."""
    if gallery is None or gallery in BUILT_IN:
        _write(out, f"host.serve_search({[gallery] if gallery else [*BUILT_IN]!r})", uploads=True)
        return None
    source = Gallery.open(gallery)
    if source.folder.resolve().is_relative_to(out.resolve()):
        raise ScenehopError(f"The gallery lies inside {out}, which is written anew. Choose another folder.")
    _write(out, f"host.serve_search([Path(__file__).with_name({GALLERY!r})])", uploads=True)
    copy_gallery(source, source.ids, out / GALLERY)
    return Gallery.open(out / GALLERY)


def write_study(out: Path, frozen: Frozen, bucket: str | None) -> None:
    """Anyone can read a study's Space, so nothing of the study goes into it but its editors' requirements."""
    embeds = any(each.kind == "embedding" for each in frozen.design.conditions) or frozen.gallery.looks is not None
    more = read_text(path) if (path := frozen.folder / "requirements.txt").exists() else ""
    _write(out, f"host.serve_study({bucket!r})", study=True, embeds=embeds)
    with (out / "requirements.txt").open("a", encoding="utf-8") as requirements:
        requirements.write(more)


def _write(out: Path, call: str, *, study: bool = False, uploads: bool = False, embeds: bool = False) -> None:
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
    for name, text in files.items():
        (out / name).write_text(text, "utf-8")


def _legal_and_requirements() -> dict[str, str]:
    if not (_PACKAGE / _ROOMS[0]).exists():  # a checkout
        return {name: _PACKAGE.with_name(name).read_text("utf-8") for name in ("requirements.txt", "LICENSE", "NOTICE")}
    installed = metadata.distribution("scenehop")
    needed = "".join(f"{each}\n" for each in installed.requires or () if "extra ==" not in each)
    legal = {name: installed.read_text(f"licenses/{name}") or "" for name in ("LICENSE", "NOTICE")}
    return legal | {"requirements.txt": needed}
