"""From what the models saw to a graph's things and relations."""

import numpy as np
import pytest

from scenehop.language import lexicon
from scenehop.models import texts
from scenehop.scenes.photos import vocabulary
from scenehop.scenes.photos.detector import Detections
from scenehop.scenes.photos.instances import distinct, instances, joint_odds
from scenehop.scenes.photos.relations import SHAPES, relate
from scenehop.scenes.photos.things import Thing, coverage

CLASSES = ["person", "dog", "mouse"]


def thing(name, *box, **fields):
    return Thing(name, box, 0.9, coverage(box, 14), **fields)


def facts(*things):
    return {f"{a.name} {predicate} {b.name}" for a, predicate, b in relate(list(things))}


class Unsure:
    """A view in which every name is as likely as not."""

    side, odds = 14, np.zeros(len(vocabulary.columns()), np.float32)

    def where(self, name):
        return np.ones(196, np.float32)

    def finest(self, name, mask):
        return name


def detections(label, *boxes):
    chances = np.zeros((len(boxes), len(CLASSES)), np.float32)
    chances[:, CLASSES.index(label)] = np.linspace(0.99, 0.9, len(boxes))
    return Detections(np.array(boxes, np.float32), chances)


def test_the_vocabulary_is_large_and_agrees_with_the_lexicon_and_the_embeddings():
    answers = [f"{topic}:{answer}" for topic, each in vocabulary.questions().items() for answer in each.answers]
    assert len(vocabulary.names()) > 1000
    assert [name for name in vocabulary.names() if name not in lexicon.names().parents] == []
    assert [key for key in [*vocabulary.names(), *answers] if key not in texts.shipped()] == []
    assert [predicate for predicate in SHAPES if predicate not in lexicon.predicates().parents] == []


def test_plurals_and_synonyms_share_a_shipped_embedding():
    assert texts.shipped_name("Sofas") is texts.shipped_name("couch") is not None


def test_a_detection_raises_broader_words_and_its_lack_lowers_narrower_ones():
    odds = dict(
        zip(vocabulary.columns(), joint_odds(Unsure.odds, detections("dog", (0, 0, 1, 1)), CLASSES), strict=True)
    )
    assert odds["animal"] == odds["dog"] > 2 and odds["girl"] == odds["person"] < -2 and odds["lamp"] == 0


def test_a_crowd_keeps_its_number_and_a_double_box_is_not_counted():
    boxes = [(n / 8, 0.2, n / 8 + 0.1, 0.8) for n in range(7)]
    found = detections("person", *boxes, (0.0, 0.2, 0.1, 0.7))
    people = instances(Unsure(), found, CLASSES, Unsure.odds + 1, 0.5)
    assert sorted(each.attributes for each in people) == [[], [], [], ["4"]]


def test_the_detectors_mouse_is_no_animal():
    assert (
        instances(Unsure(), detections("mouse", (0, 0, 1, 1)), CLASSES, Unsure.odds + 1, 0.5)[0].name
        == "computer mouse"
    )


@pytest.mark.parametrize(
    ("detected", "outlined", "left"), [("chair", "armchair", 1), ("television", "monitor", 1), ("bed", "blanket", 2)]
)
def test_one_thing_is_not_drawn_under_two_names(detected, outlined, left):
    assert len(distinct([thing(detected, 0.2, 0.2, 0.6, 0.6)], [thing(outlined, 0.2, 0.25, 0.55, 0.6)])) == left


def test_who_rides_depends_on_the_boxes():
    horse = thing("horse", 0.3, 0.4, 0.8, 0.9)
    assert "woman riding horse" in facts(thing("woman", 0.5, 0.15, 0.62, 0.7), horse)
    assert facts(thing("woman", 0.15, 0.4, 0.27, 0.9), horse) == {"woman left of horse", "woman next to horse"}


def test_a_thing_is_held_by_one_person():
    found = facts(
        thing("man", 0.1, 0.1, 0.45, 0.9), thing("girl", 0.48, 0.3, 0.8, 0.9), thing("cup", 0.35, 0.4, 0.42, 0.5)
    )
    assert {fact for fact in found if "cup" in fact} == {"man holding cup"}


@pytest.mark.parametrize(("pose", "other"), [("lying", "sitting"), ("sitting", "lying")])
def test_the_pose_chooses_the_verb(pose, other):
    cat = thing("cat", 0.3, 0.3, 0.6, 0.6, doing={pose: 0.9, other: 0.02, "standing": 0.02})
    assert facts(cat, thing("couch", 0.1, 0.35, 0.9, 0.9)) == {f"cat {pose} on couch"}
