from dataclasses import replace

import numpy as np
import pytest
from graphs import scene, scripted
from PIL import Image, ImageFilter, ImageOps

from scenehop import Graph, Object, Picture, Session
from scenehop.conversation.turn import Screen
from scenehop.gallery import pixels
from scenehop.retrieval import qualities
from scenehop.retrieval.quality_words import read


def painted(*colours, size=(64, 48)):
    """Upright stripes of the colours, with a little grain."""
    stripes = Image.new("RGB", (len(colours), 1))
    stripes.putdata([Image.new("RGB", (1, 1), colour).getpixel((0, 0)) for colour in colours])
    grain = np.random.default_rng(0).integers(-6, 7, (size[1], size[0], 1))
    return Image.fromarray(
        (np.asarray(stripes.resize(size, Image.Resampling.NEAREST)) + grain).clip(0, 255).astype("u1")
    )


def photo(id, image, *things):
    return Picture(id, scene(*things or ["dog"]), arrays={pixels.PIXELS: pixels.measure(image)})


PLAIN = painted("#807868", "#688078", "#787090")
NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 255, (240, 320), "u1"))
IMAGES = {
    "plain": PLAIN,
    "dark": painted("#403c34", "#34403c", "#3c3848"),
    "darkest": painted("#141410", "#101814", "#141020"),
    "bright": painted("#e0d8c8", "#c8e0d8", "#d8d0f0"),
    "gray": PLAIN.convert("L"),
    "sepia": ImageOps.colorize(painted("#555", "#777", "#999").convert("L"), "#20140a", "#fff0dc"),
    "vivid": painted("#ff2080", "#00e040", "#c030ff"),
    "warm": painted("#c87830", "#b05848", "#a09028"),
    "blue": painted("#3870d0", "#5080c0", "#4060e0"),
    "upright": PLAIN.resize((48, 64)),
    "square": PLAIN.resize((64, 64)),
}


@pytest.fixture
def gallery(make_gallery):
    return make_gallery({id: photo(id, image) for id, image in IMAGES.items()})


def wish(session, *labels):
    return session.ask("+photo/" + "/".join(labels))


@pytest.mark.parametrize(
    ("label", "meant"),
    [
        ("darker", "more dark"), ("a bit dimmer", "more dark"), ("less bright", "more dark"),
        ("too bright", "more dark"),
        ("low light", "is dark"), ("not dark", "not is dark"), ("brighter lighting", "more bright"),
        ("brighter colours", "more colorful"), ("more colour", "more colorful"), ("less saturated", "more muted"),
        ("B&W", "is black and white"), ("greyscale", "is black and white"), ("no colour", "is black and white"),
        ("colder tones", "more cool"), ("redder", "more red"), ("navy", "is blue"), ("mostly green", "is green"),
        ("lower contrast", "more low contrast"), ("less cluttered", "more plain"), ("blurrier", "more blurry"),
        ("vertical format", "is portrait orientation"), ("closer up", "more close-up"), ("zoomed out", "is long shot"),
        ("further away", "more long shot"), ("cosier", "more cozy"), ("less formal", "not more formal"),
        ("underwater", "is underwater"), ("low angle", "is low angle"), ("the same palette", "same colours"),
        ("different colours", "not same colours"), ("same composition", "same layout"), ("same style", "same look"),
    ],
)  # fmt: skip
def test_labels_are_read_by_their_meaning(label, meant):
    reading = read(label)
    assert f"{'not ' * reading.negated}{reading.degree.value} {reading.quality.name}" == meant


@pytest.mark.parametrize(
    ("label", "found"),
    [
        ("darker", {"dark", "darkest"}), ("brighter", {"bright"}), ("black and white", {"gray"}), ("sepia", {"sepia"}),
        ("more colorful", {"vivid", "warm", "blue"}), ("warmer", {"warm", "sepia"}), ("blue", {"blue"}),
        ("portrait orientation", {"upright"}), ("square", {"square"}), ("warm and vivid", {"warm"}),
        ("square or vertical", {"square", "upright"}),
    ],
)  # fmt: skip
def test_the_pixels_decide_which_photos_meet_a_wish(gallery, label, found):
    turn = wish(Session(gallery, "plain", scripted), label)
    assert turn.hit.id in found
    assert {hit.id for hit in turn.hits if hit.met} == found
    assert "photo" not in turn.message and not turn.diff


def test_a_comparative_is_relative_to_the_picture_on_screen(gallery):
    assert wish(Session(gallery, "dark", scripted), "darker").hit.id == "darkest"
    assert {hit.id for hit in wish(Session(gallery, "bright", scripted), "darker").hits if hit.missed} <= {"bright"}
    turn = wish(Session(gallery, "darkest", scripted), "darker")
    assert (turn.hit.id, turn.hit.missed) == ("darkest", turn.wishes)


def test_a_comparative_goes_on_comparing_with_the_picture_that_it_was_said_of(gallery):
    session = Session(gallery, "bright", scripted)
    shown = wish(session, "darker").hit.id
    turn = session.ask("!cat")
    assert (turn.hit.id, turn.hit.missed) == (shown, ())


def test_an_upload_is_compared_with_too_and_survives_saving(gallery):
    session = Session(gallery, photo("", IMAGES["dark"]), scripted)
    assert wish(session, "darker").hit.id == "darkest"
    turn = Session(gallery, Screen.from_dict(session.state()), scripted).ask("!cat")
    assert [hit.id for hit in turn.hits if not hit.missed and not hit.unsure] == ["darkest"]


def test_a_wish_ends_the_one_that_it_contradicts(gallery):
    session = Session(gallery, "plain", scripted)
    wish(session, "darker", "blue", "square")
    assert [str(each) for each in wish(session, "brighter", "black and white").wishes] == [
        "square", "brighter", "black and white"
    ]  # fmt: skip


def test_of_the_photos_that_obey_the_one_most_like_the_screen_wins(make_gallery):
    photos = photo("a", PLAIN, "dog", "ball"), photo("b", IMAGES["darkest"], "car"), photo("c", IMAGES["dark"], "dog")
    assert wish(Session(make_gallery({each.id: each for each in photos}), "a", scripted), "darker").hit.id == "c"


def test_same_colours_holds_while_the_things_change(make_gallery):
    photos = [photo("sea", IMAGES["blue"], "boat"), photo("warm", IMAGES["warm"], "kitchen")]
    photos.append(photo("blue", painted("#4068d8", "#5080c0"), "kitchen"))
    session = Session(make_gallery({each.id: each for each in photos}), "sea", scripted)
    turn = session.ask("boat>kitchen, +photo/same colours")
    assert (turn.hit.id, turn.hit.met) == ("blue", turn.wishes)


def test_blur_lowers_sharpness_and_detail():
    sharp, blurred = (pixels.measure(each) for each in (NOISE, NOISE.filter(ImageFilter.GaussianBlur(4))))
    assert all(blurred[pixels.COLUMNS[each]] < sharp[pixels.COLUMNS[each]] / 2 for each in ("sharpness", "detail"))


@pytest.mark.parametrize("image", [Image.new("L", (1, 1)), Image.new("RGBA", (4000, 2), "white")])
def test_any_picture_has_finite_statistics(image):
    assert np.isfinite(measured := pixels.measure(image)).all() and measured.shape == (pixels.WIDTH,)


def boxed(**boxes):
    return Graph(tuple(Object(n, name, box=box) for n, (name, box) in enumerate(boxes.items())))


def test_framing_goes_by_the_box_of_the_thing_and_not_of_its_surroundings(make_gallery):
    graphs = {
        "middling": boxed(dog=(0.3, 0.3, 0.7, 0.7)),
        "far": boxed(dog=(0.4, 0.4, 0.5, 0.5), grass=(0, 0, 1, 1)),
        "near": boxed(dog=(0.1, 0.1, 0.9, 0.9)),
        "unboxed": scene("dog"),
    }
    for label, found in ("closer", "near"), ("close-up", "near"), ("further away", "far"):
        turn = wish(Session(make_gallery(graphs), "middling", scripted), label)
        assert (turn.hit.id, turn.hit.met) == (found, turn.wishes)
        assert [hit.id for hit in turn.hits if hit.unsure] == ["unboxed"]


def test_same_layout_goes_by_where_things_are_whatever_they_are(make_gallery):
    left, right = (0, 0.2, 0.4, 0.9), (0.6, 0.2, 1, 0.9)
    gallery = make_gallery({"couch": boxed(couch=left), "right": boxed(bed=right), "left": boxed(bed=left)})
    assert Session(gallery, "couch", scripted).ask("couch>bed, +photo/same layout").hit.id == "left"


def test_without_pixels_the_things_rank_and_the_verdict_is_unsure(make_gallery):
    gallery = make_gallery({"day": scene("dog", "park"), "snow": scene("dog", "snow"), "night": scene("dog", "night")})
    turn = wish(Session(gallery, "day", scripted), "darker")
    assert (turn.hit.id, turn.hit.unsure) == ("night", turn.wishes)


def test_a_quality_that_the_gallery_knows_nothing_of_is_said_to_be_so(make_gallery):
    turn = wish(Session(make_gallery({"a": scene("dog"), "b": scene("cat")}), "b", scripted), "portrait orientation")
    assert (turn.hit.id, turn.hit.unsure) == ("b", turn.wishes)
    assert turn.message.startswith("This gallery cannot tell")


def test_a_mood_ranks_by_the_direction_of_its_word(make_gallery, monkeypatch):
    monkeypatch.setattr(
        qualities, "embed_texts", lambda texts, _: np.array([[1, "cozy" in each] for each in texts], "f4")
    )
    looks = {"plain": (1, 0), "bleak": (0.96, -0.28), "snug": (0.96, 0.28)}
    photos = {id: replace(photo(id, PLAIN), look=np.array(look)) for id, look in looks.items()}
    gallery = make_gallery(photos, embedding="stand-in")
    for label, found in ("cosier", "snug"), ("less cosy", "bleak"):
        turn = wish(Session(gallery, "plain", scripted), label)
        assert (turn.hit.id, turn.hit.unsure) == (found, turn.wishes)


def test_a_rare_quality_is_found_beyond_the_shortlist(make_gallery):
    dog = photo("", PLAIN, "dog", "park")
    photos = {str(n): replace(dog, id=str(n)) for n in range(6000)} | {"gray": photo("gray", IMAGES["gray"], "car")}
    assert wish(Session(make_gallery(photos), "0", scripted), "black and white").hit.id == "gray"
