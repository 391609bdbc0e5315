"""Picture files to upright sRGB pixels: the one decoder, for indexing, for uploads and for the page."""

import io
import math
import threading
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageCms

from scenehop.errors import ScenehopError
from scenehop.gallery.dates import iso_date

MAX_PIXELS = 260_000_000
SUFFIXES = frozenset(".jpg .jpeg .jpe .jfif .png .webp .heic .heif .hif .avif .tif .tiff .gif .bmp".split())  # noqa: SIM905
_HUGE = 30_000_000  # pixels from which only one picture is decoded at a time
_STRIP = 4_000_000  # pixels converted at a time, so that a panorama is never held twice
_JPEG_END = b"\xff\xd9"
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT, 3: Image.Transpose.ROTATE_180, 4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE, 6: Image.Transpose.ROTATE_270, 7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}  # fmt: skip

Source = Path | BinaryIO
_Excess = Callable[[int, int], float]  # how many times too long the sides of a picture of that size are
_one_huge = threading.Lock()


class Photo(NamedTuple):
    image: Image.Image
    taken: str | None  # ISO date and time, by the camera's clock
    preview: Image.Image | None = None


class Header(NamedTuple):
    size: tuple[int, int]  # when upright
    orientation: int  # EXIF's: from 5 to 8, the stored pixels lie on their side


class Broken(ScenehopError):
    """The file was read, and holds no picture that can be decoded. Trying again will not help."""


def open_picture(source: Source, size: int) -> Image.Image:
    """Decodes a picture for showing: no side is longer than `size`, and no metadata comes along."""
    image = _decode(source, _longer_than(size)).image
    image.thumbnail((size, size))
    return image


def open_photo(source: Source, pixels: int, preview: int | None = None) -> Photo:
    """Decodes a photo for parsing, shrunk as far as is cheap but to no fewer than `pixels`.

    A `preview` with sides of at least that length comes too, unless the decoder could skip so much detail.
    """
    return _decode(source, lambda width, height: math.sqrt(width * height / pixels), preview)


def is_picture(path: Path) -> bool:
    """Whether a file begins as a picture does, whatever its name."""
    try:
        with _opened(path):
            return True
    except Broken:
        return False


def read_header(path: Path) -> Header:
    """Reads a picture's size and rotation without decoding it."""
    with _opened(path) as image:
        is_turned = image.format == "TIFF"  # Pillow gives its size upright
        orientation = 1 if is_turned or not _has_early_tags(image) else _exif(image).get(ExifTags.Base.Orientation)
        orientation = orientation if orientation in _UPRIGHT else 1
        return Header((image.height, image.width) if orientation > 4 else image.size, orientation)


def read_tags(path: Path) -> tuple[str | None, Mapping[int, Any]]:
    """Reads when a picture was taken, and its raw GPS tags, without decoding it."""
    with _opened(path) as image:
        return (_taken(image), _tags(image, ExifTags.IFD.GPSInfo)) if _has_early_tags(image) else (None, {})


def _has_early_tags(image: Image.Image) -> bool:
    """Whether the tags can be read without decoding. Pillow decodes a whole PNG to look for them at its end."""
    return image.format != "PNG" or "exif" in image.info


def _longer_than(size: int) -> _Excess:
    return lambda width, height: max(width, height) / size


def _decode(source: Source, excess: _Excess, preview: int | None = None) -> Photo:
    try:
        return _decode_whole(source, excess, preview)
    except Broken as error:
        if "truncated" in str(error.__cause__) and (mended := _with_end_marker(source)):
            return _decode_whole(mended, excess, preview)
        raise


def _with_end_marker(source: Source) -> BinaryIO | None:
    """Mends a JPEG that lacks only its end marker. Gives None for one that lacks pixels too.

    The decoder would fill in any missing pixels. So it is given two different paddings, which matter only if it does.
    """
    checksums = set()
    with suppress(ScenehopError, OSError), _one_huge:
        if not isinstance(source, Path):
            source.seek(0)
        data = (source.read_bytes() if isinstance(source, Path) else source.read()).removesuffix(b"\xff")
        with _opened(io.BytesIO(data)) as image:
            if image.format not in ("JPEG", "MPO"):
                return None
            end = _JPEG_END if image.info.get("progressive") else b""  # other JPEGs end with their last row
        for padding in b"\x00", b"\xa7":
            with _opened(io.BytesIO(data + padding * 32 + end)) as image:
                checksums.add(zlib.crc32(image.tobytes()))
        return io.BytesIO(data + _JPEG_END) if len(checksums) == 1 else None
    return None


def _decode_whole(source: Source, excess: _Excess, preview: int | None) -> Photo:
    with _opened(source) as image:
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        shrink = max(excess(*image.size), 1)
        image.draft(None, (math.ceil(image.width / shrink), math.ceil(image.height / shrink)))  # JPEG skips the detail
        with _one_huge if image.width * image.height > _HUGE else nullcontext():
            taken = _taken(image)
            image.load()
            photo = Photo(_upright(image, excess), taken, _upright(image, _longer_than(preview)) if preview else None)
            image.close()
    return photo


def _upright(image: Image.Image, excess: _Excess) -> Image.Image:
    """A loaded image's sRGB pixels alone, turned upright and shrunk by a whole factor."""
    pixels = _in_srgb(_reduced(image, max(int(excess(*image.size)), 1)), image.info.get("icc_profile"))
    pixels.info = {}
    turn = _UPRIGHT.get(_exif(image).get(ExifTags.Base.Orientation, 1))  # read after loading, which turns a TIFF
    return pixels if turn is None else pixels.transpose(turn)


@contextmanager
def _opened(source: Source) -> Iterator[Image.Image]:
    """Opens a picture. Raises Broken if its content is at fault, and a plain error if it cannot be reached now."""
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
    """Sets Pillow up, and names the only decoders that ever see a file. Some of Pillow's others start programs."""
    Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
    formats = ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "GIF", "BMP"]
    with suppress(ImportError):  # the other formats work without it
        import pi_heif

        pi_heif.register_heif_opener(thumbnails=False, depth_images=False)
        formats.append("HEIF")
    return formats


def _reduced(image: Image.Image, factor: int) -> Image.Image:
    """Shrinks an image `factor` times, to RGB or CMYK. What is transparent becomes white."""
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


def _tags(image: Image.Image, group: ExifTags.IFD) -> Mapping[int, Any]:
    try:
        return _exif(image).get_ifd(group)
    except (SyntaxError, ValueError, TypeError, KeyError):
        return {}


def _taken(image: Image.Image) -> str | None:
    """The first of the camera's dates that is one. A camera whose clock was never set writes zeros or blanks."""
    details = _tags(image, ExifTags.IFD.Exif)
    stamps = (
        details.get(ExifTags.Base.DateTimeOriginal),
        details.get(ExifTags.Base.DateTimeDigitized),
        _exif(image).get(ExifTags.Base.DateTime),
    )
    return next(filter(None, (iso_date(each[:19]) for each in stamps if isinstance(each, str))), None)
