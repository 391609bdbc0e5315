import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from scenehop import ScenehopError
from scenehop.gallery import pictures
from scenehop.gallery.pictures import Broken, is_picture, open_photo, open_picture

RED, BLUE = (220, 30, 30), (30, 30, 220)


def flag(width=96, height=64):
    image = Image.new("RGB", (width, height), RED)
    image.paste(BLUE, (width // 2, 0, width, height))
    return image


def saved(image, format, **options):
    image.save(file := io.BytesIO(), format, **options)
    return io.BytesIO(file.getvalue())


def assert_halves(image, left=RED, right=BLUE):
    assert image.mode == "RGB" and image.width > image.height
    seen = [image.getpixel((image.width * quarter // 4, image.height // 2)) for quarter in (1, 3)]
    assert np.allclose(seen, [left, right], atol=8)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "GIF", "BMP"])
def test_every_format_is_read_whatever_its_name(format, tmp_path):
    flag().save(path := tmp_path / "Ünï 写真.TXT", format)
    assert is_picture(path)
    assert_halves(open_picture(path, 48))


def test_a_heic_from_a_turned_phone_is_upright_and_dated():
    pytest.importorskip("pi_heif")
    photo = open_photo(Path(__file__).parents[1] / "samples" / "turned.heic", 10_000)
    assert_halves(photo.image)
    assert photo.taken == "2019-07-14T09:30:00"


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_is_applied_once(format, orientation):
    image, exif = flag(), Image.Exif()
    image.paste("white", (0, 0, 32, 32))
    exif[ExifTags.Base.Orientation] = orientation
    expected = ImageOps.exif_transpose(Image.open(saved(image, "PNG", exif=exif)))
    seen = open_picture(saved(image, format, exif=exif), 100)
    assert seen.size == expected.size
    assert np.abs(np.array(seen, int) - np.array(expected)).mean() < 6


@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
def test_cmyk_keeps_its_colours(format):
    assert_halves(open_picture(saved(flag().convert("CMYK"), format), 96))


@pytest.mark.parametrize(
    ("format", "kind", "white"), [("PNG", "<u2", 65535), ("TIFF", ">u2", 65535), ("TIFF", "f4", 1)]
)
def test_deep_greys_are_not_clipped_to_white(format, kind, white):
    levels = np.repeat([[0.2 * white] * 48 + [0.8 * white] * 48], 64, axis=0).astype(kind)
    assert_halves(open_picture(saved(Image.fromarray(levels), format), 96), (51,) * 3, (204,) * 3)


@pytest.mark.parametrize("format", ["PNG", "GIF", "WEBP"])
def test_what_is_transparent_is_white(format):
    image = flag().convert("RGBA")
    image.paste((0, 0, 0, 0), (48, 0, 96, 64))
    assert_halves(open_picture(saved(image, format), 96), right=(255,) * 3)


def test_an_animation_gives_its_first_frame():
    assert_halves(open_picture(saved(flag(), "GIF", save_all=True, append_images=[Image.new("RGB", (96, 64))]), 96))


def test_a_panorama_read_in_strips_equals_one_read_whole(monkeypatch):
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (301, 1003, 3), np.uint8))
    whole = open_photo(saved(noise, "PNG"), 5000).image
    monkeypatch.setattr(pictures, "_STRIP", 20_000)
    assert open_photo(saved(noise, "PNG"), 5000).image == whole
    assert 5000 <= whole.width * whole.height < 20_000


def test_a_panorama_of_200_megapixels_is_read():
    image = Image.new("1", (40_000, 5_000))
    image.paste(1, (20_000, 0, 40_000, 5_000))
    assert_halves(open_picture(saved(image, "BMP"), 800), (0,) * 3, (255,) * 3)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [17_000, 100_000])
def test_too_many_pixels_are_refused_before_decoding(side):
    data = saved(flag(), "PNG").getvalue()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    with pytest.raises(Broken, match="megapixels"):
        open_picture(io.BytesIO(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]), 100)


def test_no_metadata_comes_along():
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] = "N"
    image = open_picture(saved(flag(), "JPEG", exif=exif, comment="private"), 1000)
    assert not image.info and not Image.open(saved(image, "JPEG")).getexif()


@pytest.mark.parametrize(
    ("stamp", "taken"), [("2021:03:04 05:06:07", "2021-03-04T05:06:07"), ("0000:00:00 00:00:00", None)]
)
def test_the_date_taken_is_read_if_it_is_one(stamp, taken):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = stamp
    assert open_photo(saved(flag(), "JPEG", exif=exif), 100).taken == taken


def test_damaged_metadata_does_not_spoil_the_picture():
    assert_halves(open_picture(saved(flag(), "JPEG", exif=b"Exif\0\0nonsense", icc_profile=b"nonsense"), 96))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "GIF"])
def test_a_file_that_is_cut_short_is_broken(format):
    data = saved(Image.effect_noise((200, 200), 60).convert("RGB"), format).getvalue()
    with pytest.raises(Broken):
        open_picture(io.BytesIO(data[: len(data) // 2]), 100)


def test_a_missing_file_is_not_called_broken(tmp_path):
    with pytest.raises(ScenehopError, match="unplugged") as error:
        open_picture(tmp_path / "gone.jpg", 100)
    assert not isinstance(error.value, Broken)


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_may_lack_its_end_marker_but_no_pixels(options):
    noise = Image.fromarray(np.random.default_rng(0).integers(256, size=(64, 96, 3), dtype=np.uint8))
    whole = saved(noise, "JPEG", **options).getvalue()
    for lost in 1, 2:
        assert open_picture(io.BytesIO(whole[:-lost]), 96) == open_picture(io.BytesIO(whole), 96)
    for lost in 20, 200, len(whole) // 2:
        with pytest.raises(Broken, match="cut short"):
            open_picture(io.BytesIO(whole[:-lost]), 96)


@pytest.mark.parametrize("unset", ["0000:00:00 00:00:00", "    :  :     :  :  ", ""])
def test_an_unset_date_does_not_hide_a_good_one(unset):
    exif = Image.Exif()
    exif[ExifTags.Base.DateTime] = "2019:07:01 12:00:00"
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = unset
    assert open_photo(saved(flag(), "JPEG", exif=exif), 1000).taken == "2019-07-01T12:00:00"


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
def test_size_date_and_place_are_read_without_decoding(tmp_path, format):
    exif = Image.Exif()
    exif[ExifTags.Base.DateTime], exif[ExifTags.Base.Orientation] = "2019:07:01 12:00:00", 6
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] = "N"
    flag().save(path := tmp_path / "photo", format, exif=exif.tobytes())
    assert pictures.read_header(path).size == open_picture(path, 96).size == (64, 96)
    assert pictures.read_tags(path) == ("2019-07-01T12:00:00", {ExifTags.GPS.GPSLatitudeRef: "N"})
