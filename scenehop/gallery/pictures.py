"""Picture files to upright sRGB pixels: the one decoder, for indexing, for uploads and for the page."""

import io
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from datetime import datetime
from functools import cache, lru_cache
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageCms

from scenehop.errors import ScenehopError

MAX_PIXELS = 260_000_000
SUFFIXES = frozenset(".jpg .jpeg .jpe .jfif .png .webp .heic .heif .hif .avif .tif .tiff .gif .bmp".split())  # noqa: SIM905
_HUGE = 30_000_000  # pixels from which only one picture is decoded at a time
_STRIP = 4_000_000  # pixels converted at a time, so that a panorama is never held twice
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT, 3: Image.Transpose.ROTATE_180, 4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE, 6: Image.Transpose.ROTATE_270, 7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}  # fmt: skip

Source = Path | BinaryIO
_one_huge = threading.Lock()


class Photo(NamedTuple):
    image: Image.Image
    taken: str | None  # ISO date and time, by the camera's clock


class Broken(ScenehopError):
    """The file was read, and holds no picture that can be decoded. Trying again will not help."""


def open_picture(source: Source, size: int) -> Image.Image:
    """No side is longer than `size`, and no metadata comes along."""
    image = _decode(source, lambda width, height: max(width, height) / size).image
    image.thumbnail((size, size))
    return image


def open_photo(source: Source, pixels: int) -> Photo:
    """Shrunk as far as is cheap, to no fewer than `pixels`."""
    return _decode(source, lambda width, height: math.sqrt(width * height / pixels))


def is_picture(path: Path) -> bool:
    """By its first bytes, whatever its name."""
    try:
        with _opened(path):
            return True
    except Broken:
        return False


def _decode(source: Source, excess: Callable[[int, int], float]) -> Photo:
    with _opened(source) as image:
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        shrink = max(excess(*image.size), 1)
        image.draft(None, (math.ceil(image.width / shrink), math.ceil(image.height / shrink)))  # JPEG skips the detail
        with _one_huge if image.width * image.height > _HUGE else nullcontext():
            taken = _taken(image)
            image.load()
            pixels = _in_srgb(_reduced(image, max(int(excess(*image.size)), 1)), image.info.get("icc_profile"))
            turn = _UPRIGHT.get(_exif(image).get(ExifTags.Base.Orientation, 1))  # after loading, which turns a TIFF
            image.close()
    pixels.info = {}
    return Photo(pixels if turn is None else pixels.transpose(turn), taken)


@contextmanager
def _opened(source: Source) -> Iterator[Image.Image]:
    """Tells a file that cannot be reached now from one that is broken."""
    what, formats = f"The picture file {source.name}" if isinstance(source, Path) else "That file", _formats()
    try:
        with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
            yield Image.open(file, formats=formats)
    except FileNotFoundError:
        raise ScenehopError(f"{what} is missing. Was it moved, or its drive unplugged?") from None
    except Image.DecompressionBombError:
        raise Broken(f"{what} has more than {MAX_PIXELS // 10**6} megapixels.") from None
    except Image.UnidentifiedImageError:
        raise Broken(f"{what} is not a JPEG, PNG, WebP, HEIC, AVIF, TIFF, GIF or BMP picture.") from None
    except MemoryError:
        raise ScenehopError(f"{what} does not fit in the memory that is free.") from None
    except Exception as error:  # on damaged data the decoders raise anything from SyntaxError to struct.error
        if isinstance(error, OSError) and error.errno:
            raise ScenehopError(f"{what} cannot be read: {error.strerror}.") from error
        raise Broken(f"{what} is damaged or cut short.") from error


@cache
def _formats() -> list[str]:
    """Only these decoders ever see a file. Some of Pillow's others start programs."""
    Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
    formats = ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "GIF", "BMP"]
    with suppress(ImportError):  # the other formats work without it
        import pi_heif

        pi_heif.register_heif_opener(thumbnails=False, depth_images=False)
        formats.append("HEIF")
    return formats


def _reduced(image: Image.Image, factor: int) -> Image.Image:
    """RGB or CMYK, `factor` times smaller."""
    reduced = Image.new(
        "CMYK" if image.mode == "CMYK" else "RGB", (-(-image.width // factor), -(-image.height // factor))
    )
    brightest = _brightest(image)
    rows = max(_STRIP // image.width // factor, 1) * factor
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height))) if image.height > rows else image
        if brightest:  # Pillow would clip these to white
            levels = np.nan_to_num(np.asarray(strip, np.float32)) * (255 / brightest)
            strip = Image.fromarray(levels.round().clip(0, 255).astype(np.uint8))
        if strip.has_transparency_data:
            strip = Image.alpha_composite(Image.new("RGBA", strip.size, "white"), strip.convert("RGBA"))
        reduced.paste(
            (strip if strip.mode == reduced.mode else strip.convert("RGB")).reduce(factor), (0, top // factor)
        )
    return reduced


def _brightest(image: Image.Image) -> float | None:
    """The level of white in a grey picture of more than 8 bits."""
    if image.mode.startswith("I;16"):
        return 65535
    return max(image.getextrema()[1], 1) if image.mode in ("I", "F") else None  # type: ignore[return-value]


def _in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    transform = _to_srgb(profile, image.mode) if isinstance(profile, bytes) else None
    return transform.apply(image) if transform else image.convert("RGB")


@lru_cache(16)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        own = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        return ImageCms.buildTransform(own, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ImageCms.PyCMSError):  # damaged, or a grey picture's
        return None


def _exif(image: Image.Image) -> Image.Exif:
    try:
        return image.getexif()
    except (SyntaxError, ValueError, TypeError):  # damaged metadata does not spoil the pixels
        return Image.Exif()


def _taken(image: Image.Image) -> str | None:
    exif = _exif(image)
    with suppress(SyntaxError, ValueError, TypeError, KeyError):
        stamp = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal) or exif[ExifTags.Base.DateTime]
        return datetime.fromisoformat(stamp[:10].replace(":", "-") + stamp[10:19]).isoformat()
    return None
