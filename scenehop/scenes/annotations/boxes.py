"""Boxes in pixels, however a tool writes them, to fractions of the upright picture."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from scenehop.errors import ScenehopError
from scenehop.graph import Box
from scenehop.json_input import shown
from scenehop.scenes.annotations.source import number

if TYPE_CHECKING:
    from scenehop.gallery.pictures import Header

Corners = tuple[float, float, float, float]  # left, top, right, bottom, in pixels
Size = tuple[float, float]

_SLACK = 1.02  # a box that overruns by no more than this still fits
# The names of a box's four numbers, and whether the last two are its size rather than its far corner.
_FIELDS = {
    ("x", "y", "w", "h"): True,
    ("x", "y", "width", "height"): True,
    ("left", "top", "width", "height"): True,
    ("xmin", "ymin", "xmax", "ymax"): False,
    ("x_min", "y_min", "x_max", "y_max"): False,
    ("x1", "y1", "x2", "y2"): False,
    ("left", "top", "right", "bottom"): False,
}


class Frame(NamedTuple):
    """The picture as it was when its boxes were drawn."""

    width: float
    height: float
    orientation: int = 1  # EXIF's; from 5 to 8 if the boxes were drawn on a photo that lay on its side

    def fractions(self, box: Corners) -> Box | None:
        """The box in the upright picture, cut to its edges. None if it lies outside."""
        width, height, orientation = self
        left, top, right, bottom = box[0] / width, box[1] / height, box[2] / width, box[3] / height
        if left >= 1 or top >= 1 or (left < 0 and right <= 0) or (top < 0 and bottom <= 0):
            return None
        left, top, right, bottom = max(left, 0.0), max(top, 0.0), min(right, 1.0), min(bottom, 1.0)
        if orientation > 4:
            left, top, right, bottom = top, left, bottom, right
            left, right = (1 - right, 1 - left) if orientation in (6, 7) else (left, right)
            top, bottom = (1 - bottom, 1 - top) if orientation in (7, 8) else (top, bottom)
        return round(left, 4), round(top, 4), round(right, 4), round(bottom, 4)


def frame_of(
    boxes: Sequence[Corners], stated: Size | None, photo: "Header | None", drawn_upright: bool = False
) -> Frame | None:
    """Works out which way up a picture was when its boxes were drawn. None if its size is unknown.

    Many tools show a rotated photo upright and yet state the size of its stored pixels. The boxes decide where they
    fit only one way. Otherwise `drawn_upright` does, which is what the file's other pictures show, or the stated size.
    """
    if photo is None:
        return stated and Frame(*(stated[::-1] if is_swapped(boxes, stated) else stated))
    width, height = stated or photo.size
    is_sideways = (width - height) * (photo.size[0] - photo.size[1]) < 0
    upright, sideways = ((height, width), (width, height)) if is_sideways else ((width, height), (height, width))
    fits_upright, fits_sideways = fit(boxes, upright), fit(boxes, sideways)
    if photo.orientation < 5:
        return Frame(*(upright if fits_upright else (width, height)))
    if fits_upright != fits_sideways:
        is_sideways, drawn_upright = fits_sideways, False
    return Frame(*sideways, photo.orientation) if is_sideways and not drawn_upright else Frame(*upright)


def is_swapped(boxes: Sequence[Corners], size: Size) -> bool:
    """Whether a box lies mostly outside the picture, while all would fit with its width and height exchanged."""
    outside = any(left + right > 2 * size[0] or top + bottom > 2 * size[1] for left, top, right, bottom in boxes)
    return outside and fit(boxes, size[::-1])


def fit(boxes: Sequence[Corners], size: Size) -> bool:
    return all(box[2] <= size[0] * _SLACK and box[3] <= size[1] * _SLACK for box in boxes)


def stated_size(width: Any, height: Any) -> Size | None:
    width, height = number(width), number(height)
    return (width, height) if width and height and width > 0 and height > 0 else None


def checked_size(width: Any, height: Any) -> Size:
    if size := stated_size(width, height):
        return size
    raise ScenehopError(f"the picture's size is given as {shown(width)} by {shown(height)}")


def stated_box(value: Any, has_size: bool = True) -> Corners | None:
    """Reads four numbers, or an object that names them. In a list the last two are a size, unless not `has_size`."""
    if isinstance(value, dict):
        for names, has_size in _FIELDS.items():  # noqa: B007
            if names[0] in value and names[2] in value:
                value = [value.get(name) for name in names]
                break
    elif isinstance(value, str):
        value = value.strip("[]() ").replace(",", " ").split()
    elif isinstance(value, list) and len(value) == 1:
        value = value[0]
    try:
        left, top, right, bottom = map(float, value)
    except (ValueError, TypeError, OverflowError):
        return None
    if has_size:
        right, bottom = left + right, top + bottom
    if not math.isfinite(left + top + right + bottom):
        return None
    return min(left, right), min(top, bottom), max(left, right), max(top, bottom)  # it may have been dragged backwards


def outline_box(segmentation: Any, keypoints: Any) -> Corners | None:
    """The box around COCO's polygons or run-length mask, or else around its visible keypoints."""
    try:
        if isinstance(segmentation, dict) and segmentation:
            points = _mask_corners(segmentation)
        elif segmentation:
            points = np.concatenate([np.asarray(each, float).ravel() for each in segmentation]).reshape(-1, 2)
        else:
            points = np.asarray(keypoints or (), float).reshape(-1, 3)
            points = points[points[:, 2] > 0, :2]
        return stated_box([*points.min(0), *points.max(0)], has_size=False)
    except (ValueError, TypeError, KeyError, IndexError, ArithmeticError):
        return None


def _mask_corners(mask: dict[str, Any]) -> np.ndarray:
    """Points that span a mask. Its runs go down the columns, and are empty and filled in turn."""
    height, runs = max(int(mask["size"][0]), 1), mask["counts"]
    edges = np.cumsum(_unpacked(runs) if isinstance(runs, str) else runs)
    starts, stops = edges[: len(edges) // 2 * 2].reshape(-1, 2).T
    (left, top), (right, bottom) = (divmod(each[stops > starts], height) for each in (starts, stops - 1))
    wraps = right > left
    return np.hstack([[left, np.where(wraps, 0, top)], [right + 1, np.where(wraps, height, bottom + 1)]]).T


def _unpacked(text: str) -> list[int]:
    """COCO's compressed runs: five bits a character, and from the fourth run on, the change from the last but one."""
    runs: list[int] = []
    value = shift = 0
    for code in (ord(character) - 48 for character in text):
        value, shift = value | (code & 0x1F) << shift, shift + 5
        if shift > 60:
            raise ValueError
        if not code & 0x20:
            runs.append(value - (1 << shift if code & 0x10 else 0) + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs
