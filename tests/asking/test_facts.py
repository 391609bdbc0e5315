import json

import pytest
from PIL import ExifTags, Image
from PIL.TiffImagePlugin import IFDRational

from scenehop.gallery.facts import facts

NOON = 1562241600  # of 4 July 2019, in UTC
LONG = "a photo of the whole family on the day that we all met"


def photo(path, taken=None, gps=None):
    exif = Image.Exif()
    if taken:
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
    exif.get_ifd(ExifTags.IFD.GPSInfo).update(enumerate(gps or (), 1))
    Image.new("RGB", (8, 8)).save(path, "JPEG", exif=exif)
    return path


def note(path, stamp=NOON, latitude=48.85, longitude=2.35, **options):
    noted = {"photoTakenTime": {"timestamp": str(stamp)}, "geoData": {"latitude": latitude, "longitude": longitude}}
    path.write_text(json.dumps(noted), **options)


def test_gps_tags_give_signed_degrees(tmp_path):
    path = photo(tmp_path / "a.jpg", "2019:07:04 09:00:00", ["S", (22, 54, 36), "W", (43, 12, IFDRational(0, 0))])
    assert facts(path) == {"taken": "2019-07-04T09:00:00", "geo": {"latitude": -22.91, "longitude": -43.2}}


@pytest.mark.parametrize("gps", [["N", (0, 0, 0), "E", (0, 0, 0)], ["N", (95, 0, 0), "E", (1, 0, 0)], ["N"]])
def test_a_position_that_is_none_leaves_the_date(tmp_path, gps):
    assert facts(photo(tmp_path / "a.jpg", "2019:07:04 09:00:00", gps)) == {"taken": "2019-07-04T09:00:00"}


@pytest.mark.parametrize(
    ("name", "sidecar"),
    [
        ("IMG_1.jpg", "IMG_1.jpg.json"),
        ("IMG_1.jpg", "IMG_1.json"),
        ("IMG_1.JPG", "IMG_1.jpg.supplemental-metadata.json"),
        ("PXL_20190704_120000000.PORTRAIT.jpg", "PXL_20190704_120000000.PORTRAIT.jpg.supplement.json"),
        ("IMG_1(2).jpg", "IMG_1.jpg(2).json"),
        ("IMG_1(2).jpg", "IMG_1.jpg.supplemental-metadata(2).json"),
        ("IMG_1(2).jpg", "IMG_1(2).jpg.json"),
        ("IMG_1-edited.jpg", "IMG_1.jpg.supplemental-metadata.json"),
        ("IMG_1-bearbeitet(1).jpg", "IMG_1.jpg(1).json"),
        ("IMG_1-modifie\u0301.jpg", "IMG_1.jpg.json"),
        (f"{LONG[:47]}.jpg", f"{LONG[:46]}.json"),
        (f"{LONG[:47]}(1).jpg", f"{LONG[:46]}(1).json"),
    ],
)
def test_takeouts_sidecar_is_found_however_it_is_named(tmp_path, name, sidecar):
    note(tmp_path / sidecar)
    found = facts(photo(tmp_path / name))
    assert found == {"taken": "2019-07-04T12:00:00", "geo": {"latitude": 48.85, "longitude": 2.35}}


@pytest.mark.parametrize("other", ["IMG_1.jpg.json", "IMG_12.png.json", "IMG_12.jpg(1).json", "metadata.json"])
def test_another_photos_sidecar_is_not_taken(tmp_path, other):
    note(tmp_path / other)
    assert facts(photo(tmp_path / "IMG_12.jpg")) == {}


def test_the_cameras_clock_stands_unless_its_owner_corrected_the_date(tmp_path):
    note(tmp_path / "a.jpg.json", latitude=0.0, longitude=0.0, encoding="utf-8-sig")
    assert facts(photo(tmp_path / "a.jpg", "2019:07:05 00:00:00")) == {"taken": "2019-07-05T00:00:00"}
    assert facts(photo(tmp_path / "a.jpg", "2000:01:01 00:00:00"))["taken"].startswith("2019-07-0")


def test_a_sidecars_time_is_moved_to_where_the_photo_was_taken(tmp_path):
    note(tmp_path / "a.jpg.json", NOON + 3600, -36.85, 174.76)
    assert facts(photo(tmp_path / "a.jpg"))["taken"] == "2019-07-05T01:00:00"


@pytest.mark.parametrize(
    "content", ["", "[]", "{", '{"photoTakenTime": 3, "geoData": []}', '{"photoTakenTime": {"timestamp": 1e30}}']
)
def test_a_damaged_sidecar_leaves_the_photos_own_date(tmp_path, content):
    (tmp_path / "a.jpg.json").write_text(content)
    assert facts(photo(tmp_path / "a.jpg", "2019:07:04 09:00:00")) == {"taken": "2019-07-04T09:00:00"}


def test_a_file_that_is_missing_or_no_picture_has_no_facts(tmp_path):
    (tmp_path / "a.jpg").write_text("no")
    assert facts(tmp_path / "a.jpg") == facts(tmp_path / "gone" / "b.jpg") == {}
