"""The public Gallery: a store of graphs, together with its pictures."""

import io
import os
import threading
from collections.abc import Callable
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import TYPE_CHECKING, Any, Self, TypeVar

from tqdm import tqdm

from scenehop.cache import cache_folder
from scenehop.errors import ScenehopError
from scenehop.gallery.drawn import Drawn, DrawnAsSvg, drawn_by
from scenehop.gallery.ids import as_text
from scenehop.gallery.manifest import MANIFEST, is_gallery, writing
from scenehop.gallery.store import Picture, Store, write

if TYPE_CHECKING:
    from PIL.Image import Image

_Made = TypeVar("_Made")

BUILT_IN = {"sketches": {"costs": "labelled", "editor": "ise"}, "shapes": {"costs": "crir", "editor": "programs"}}


class Gallery(Store):
    """Maps each picture's id to its Graph.

    `about` says where the pictures are (`pictures`, a folder, or `drawn`, a built-in gallery's name), whether the
    graphs were `given` or `parsed` (`graphs`), and names the `costs` and the `editor`. It may name the annotation file
    (`source`), someone's own parser (`parsed_by`, never run from here) and another model's embeddings (`embedding`).
    """

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._derived: dict[Callable[..., Any], Any] = {}
        self._deriving = threading.RLock()

    @classmethod
    def open(cls, gallery: str | os.PathLike[str] = "sketches") -> Self:
        """A gallery's folder, or the name of a built-in one, which is made on first use."""
        return cls(
            _built_in(gallery) if isinstance(gallery, str) and gallery in BUILT_IN else Path(gallery).expanduser()
        )

    @property
    def name(self) -> str:
        return as_text(self.about.get("name") or self.folder.resolve().name.removesuffix(".gallery"))

    @property
    def editor(self) -> str:
        """Only a shipped editor can be named: opening someone's gallery must never run their code."""
        return "programs" if self.about.get("editor") == "programs" else "ise"

    def derived(self, make: "Callable[[Gallery], _Made]") -> _Made:
        """What `make` gives for this gallery, such as its search index. It is made once, and shared by all threads."""
        with self._deriving:
            if make not in self._derived:
                self._derived[make] = make(self)
            return self._derived[make]

    @property
    def scenes(self) -> Drawn | None:
        """The package that draws the pictures, if they are drawn."""
        return drawn_by(self.about["drawn"]) if self.about.get("drawn") in BUILT_IN else None

    @property
    def opening(self) -> str:
        """A good picture to start from."""
        return self.scenes.OPENING if self.scenes and self.scenes.OPENING in self else self.ids[0]

    @property
    def credit(self) -> str:
        return self.about.get("credit") or (self.scenes.CREDIT if self.scenes else "")

    def path(self, id: str) -> Path:
        """Where a picture's file should be."""
        file = self.file(id)
        if not self.about.get("pictures"):
            raise ScenehopError("This gallery has graphs but no pictures. Index it again with --images DIR.")
        if not stays_inside(file):
            raise ScenehopError(f"The picture {id!r} lies outside the gallery's folder of pictures.")
        return self.folder / self.about["pictures"] / file

    def picture(self, id: str, size: int = 1024) -> "Image":
        """Upright RGB pixels with no metadata, at most `size` wide."""
        if self.scenes:
            return self.scenes.draw(id, self[id], size)
        from scenehop.gallery.pictures import open_picture

        return open_picture(self.path(id), size)

    def encoded(self, id: str, size: int = 1024) -> tuple[bytes, str]:
        """The picture for a browser: its bytes and their media type."""
        if isinstance(self.scenes, DrawnAsSvg):
            return self.scenes.svg(id, self[id]).encode(), "image/svg+xml"
        self.picture(id, size).save(file := io.BytesIO(), "JPEG", quality=88)
        return file.getvalue(), "image/jpeg"


def is_photo_folder(where: str | os.PathLike[str]) -> bool:
    """Whether something that a user names in place of a gallery is a folder to index."""
    path = Path(where).expanduser()
    return where not in BUILT_IN and path.is_dir() and path.suffix != ".gallery" and not is_gallery(path)


def stays_inside(file: str) -> bool:
    """Whether a file name from someone's annotations stays below the folder that it is joined to."""
    paths = PurePosixPath(file), PureWindowsPath(file)
    return "\0" not in file and not any(path.root or ".." in path.parts for path in paths) and not Path(file).drive


def _built_in(name: str) -> Path:
    scenes = drawn_by(name)
    folder = cache_folder() / f"{name}-{scenes.VERSION}.gallery"
    if not (folder / MANIFEST).exists():
        with writing(folder, wait=True):
            if not (folder / MANIFEST).exists():
                made = tqdm(scenes.scenes(), f"Making the {name} gallery, once", unit=" pictures", disable=None)
                about = {"name": name, "drawn": name, "graphs": scenes.GRAPHS} | BUILT_IN[name]
                write(folder, (Picture(id, graph) for id, graph in made), about)
    return folder
