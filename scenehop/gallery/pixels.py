"""Small statistics of a photo's pixels, by which a search knows its light, its colours and its shape."""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image

PIXELS = "pixels"  # the name of the array in a gallery

NUMBERS = "light", "contrast", "colour", "tint", "sepia", "warmth", "sharpness", "detail", "symmetry", "aspect"
COLOURS = (
    "black", "gray", "white", "brown", "beige", "red", "orange", "yellow", "green", "teal", "blue", "purple", "pink",
)  # fmt: skip
COLUMNS = {name: column for column, name in enumerate(NUMBERS + COLOURS)}  # a colour's is its share of the photo
_LEVELS, _GRID = 4, 6  # of each of red, green and blue in the palette; cells each way in the layout
PALETTE = slice(
    len(NUMBERS), len(COLUMNS) + _LEVELS**3
)  # the named colours' shares, then those of the RGB cube's cells
LAYOUT = slice(PALETTE.stop, PALETTE.stop + _GRID**2)  # the light in each cell
WIDTH = LAYOUT.stop

_FINE, _COARSE = 320, 80  # the longer side at which edges are measured, and the sides at which colours are
_EDGE = 0.08  # a step in light between two neighbours that counts as detail
_FULL = 0.35  # the saturation from which a pixel is wholly of its hue
_HUES = {"orange": 15, "yellow": 42, "green": 68, "teal": 160, "blue": 190, "purple": 255, "pink": 300, "red": 345}


def measure(image: Image.Image) -> NDArray[np.float16]:
    """A picture's statistics, in the order of COLUMNS, PALETTE and LAYOUT."""
    scale = _FINE / max(image.size)
    fine = image.convert("RGB").resize([max(round(side * scale), 3) for side in image.size], Image.Resampling.BILINEAR)
    coarse = fine.resize((_COARSE, _COARSE), Image.Resampling.BOX)
    rgb, hsv, light = _levels(coarse), _levels(coarse.convert("HSV")), _levels(coarse.convert("L"))
    hue, saturation, value = 360 * hsv[..., 0], hsv[..., 1], hsv[..., 2]
    red, green, blue = rgb[..., 0], rgb[..., 1], rgb[..., 2]
    chroma, opponents = saturation * value, np.stack([red - green, (red + green) / 2 - blue]).reshape(2, -1)
    # Hasler and Süsstrunk, "Measuring colourfulness in natural images"
    colourfulness = math.hypot(*opponents.std(axis=1)) + 0.3 * math.hypot(*opponents.mean(axis=1))
    edges = _levels(fine.convert("L"))
    middle, above, below, left, right = edges[1:-1, 1:-1], edges[:-2, 1:-1], edges[2:, 1:-1], *_beside(edges)
    curvature = np.abs(4 * middle - above - below - left - right)
    numbers = {
        "light": light.mean(),
        "contrast": light.std(),
        "colour": math.sqrt(colourfulness * saturation.mean()),
        "tint": np.quantile(chroma, 0.99),  # near 0 only if no part of the picture has any colour
        "sepia": _sepia(rgb, hue, chroma),
        "warmth": (red - blue).mean(),
        "sharpness": math.sqrt(np.quantile(curvature, 0.98)),  # of the sharpest parts, so a plain sky does not count
        "detail": (np.hypot(below - above, right - left) > _EDGE).mean(),
        "symmetry": 1 - np.abs(light - light[:, ::-1]).mean() / (light.std() + 0.01),
        "aspect": math.log(image.width / image.height),
    }
    cells = np.minimum(rgb * _LEVELS, _LEVELS - 1).astype(int) @ [_LEVELS**2, _LEVELS, 1]
    return np.concatenate(
        [
            [numbers[name] for name in NUMBERS],
            _shares(_named(hue, saturation, value).ravel(), saturation.ravel()),
            np.bincount(cells.ravel(), minlength=_LEVELS**3) / hue.size,
            _levels(coarse.convert("L").resize((_GRID, _GRID), Image.Resampling.BOX)).ravel(),
        ]
    ).astype(np.float16)


def _levels(image: Image.Image) -> NDArray[np.float32]:
    return np.asarray(image, np.float32) / np.float32(255)


def _beside(light: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    return light[1:-1, :-2], light[1:-1, 2:]


def _sepia(rgb: NDArray[np.float32], hue: NDArray[np.float32], chroma: NDArray[np.float32]) -> float:
    """From 0 to 1: how wholly a picture is of one brown ink, so that a pixel's light alone gives its colour."""
    tinted = chroma > 0.02
    brown = (tinted & (hue > 15) & (hue < 58)).sum() / max(tinted.sum(), 0.5 * hue.size)
    pixels = rgb.reshape(-1, 3)
    light, tint = pixels.mean(axis=1), pixels - pixels.mean(axis=1, keepdims=True)
    powers = np.vander(light, 4)
    unexplained = (tint - powers @ np.linalg.lstsq(powers, tint)[0]).std()
    return float(brown * max(1 - unexplained / 0.03, 0))


def _shares(named: NDArray[np.int64], saturation: NDArray[np.float32]) -> NDArray[np.float64]:
    """Each colour's share of the pixels. A faint hue counts partly as gray."""
    strength = np.where(named >= COLOURS.index("red"), np.minimum(saturation / _FULL, 1), 1)
    shares = np.bincount(named, strength, len(COLOURS)) / len(named)
    shares[COLOURS.index("gray")] += 1 - strength.mean()
    return shares


def _named(hue: NDArray[np.float32], saturation: NDArray[np.float32], value: NDArray[np.float32]) -> NDArray[np.int64]:
    """Each pixel's place in COLOURS. The first rule that holds names it, and otherwise its hue does."""
    pale, earthy, reddish = saturation < 0.15, (hue >= 12) & (hue < 52), (hue < 12) | (hue >= 330)
    rules = [
        ("black", value < 0.16),
        ("white", pale & (value > 0.8)),
        ("gray", pale | (saturation * value < 0.06)),
        ("brown", (earthy & (value < 0.62)) | (reddish & (value < 0.55) & (saturation < 0.5))),
        ("beige", earthy & (saturation < 0.45)),
        ("pink", reddish & (saturation < 0.45)),
    ]
    by_hue = np.array([COLOURS.index(name) for name in ("red", *_HUES)])[np.digitize(hue, list(_HUES.values()))]
    return np.select([holds for _, holds in rules], [COLOURS.index(name) for name, _ in rules], by_hue)
