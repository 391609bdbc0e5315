"""What a gallery was made from, and the refusal to overwrite it from anything else."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from scenehop.errors import ScenehopError


class OtherSource(ScenehopError):
    """Indexing would overwrite a gallery that was made from something else."""

    def __init__(self, gallery: Path, about: Mapping[str, Any], new: object) -> None:
        super().__init__(
            f"The gallery {gallery} was made from {_described(gallery, about)}, and not from {new}. Nothing was "
            "changed. Choose another place with --out, or give --replace to overwrite it."
        )


def pictures_folder(gallery: Path, about: Mapping[str, Any]) -> Path | None:
    return (gallery / about["pictures"]).resolve() if about.get("pictures") else None


def parsed_folder(gallery: Path, about: Mapping[str, Any]) -> Path | None:
    """The folder of photos that a gallery is kept in step with, or None if it was made in another way."""
    return pictures_folder(gallery, about) if about.get("graphs") == "parsed" and "source" not in about else None


def is_same(one: Path | None, other: Path | None) -> bool:
    """Whether two paths lead to the same file or folder, also through links or in another letter case."""
    if one is None or other is None:
        return False
    return one == other or (one.exists() and other.exists() and one.samefile(other))


def _described(gallery: Path, about: Mapping[str, Any]) -> str:
    if "source" in about:
        return str(about["source"])
    if about.get("drawn"):
        return f"the built-in {about['drawn']}"
    if folder := parsed_folder(gallery, about):
        return f"the photos in {folder}"
    if not about:
        return "other photos"
    pictures = pictures_folder(gallery, about)
    return "an annotation file that it does not record" + f", of the pictures in {pictures}" * bool(pictures)
