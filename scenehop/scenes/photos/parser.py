"""Pixels to a scene graph, a look, and a confidence for every name.

The quick pass is one SigLIP pass. The refining pass adds a sharper one, DETR's instances, and a closer look at the
largest people. The look is from the first pass either way, so it can be compared with any other gallery's.
"""

from collections.abc import Sequence

import numpy as np
from PIL import Image
from scipy.special import expit

from scenehop.gallery.store import Picture
from scenehop.graph import Graph, Object, Relation
from scenehop.language import lexicon
from scenehop.models import siglip
from scenehop.scenes.photos import detector, vocabulary
from scenehop.scenes.photos.instances import distinct, instances, joint_odds
from scenehop.scenes.photos.makeup import whole_look
from scenehop.scenes.photos.regions import View, region_arrays
from scenehop.scenes.photos.relations import relate
from scenehop.scenes.photos.things import Array, Thing, area, grown, inside, within

_LIKELY = 0.5
_DETECTED = 0.6  # the chance from which a detected thing is drawn
_SURE = 0.68  # and one that only SigLIP saw
_SHARPER = 320  # pixels a side; the model was trained at 224, and does worse again at 384
_BY_NAME = 0.8  # how often a thing that is there has the right narrow name
_MOST_THINGS = 24
_CLOSE_UPS, _CLOSE_UP_SIDE, _SMALLEST_PERSON = 3, 160, 0.012
_SPECK = 0.002  # of the photo: less than half a patch
_GARMENTS = 4  # on one person
_WORN = "clothing", "accessory"


def parse(images: Sequence[Image.Image], *, refined: bool) -> list[Picture]:
    """Parses each image into a Picture. The caller sets the ids."""
    views = _views(images, siglip.SIDE)
    looks, odds = [view.look for view in views], [view.odds - vocabulary.thresholds() for view in views]
    detected: list[list[Thing]] = [[] for _ in images]
    if refined:
        model, first, views = detector.detector(), views, _views(images, _SHARPER)
        for n, found in enumerate(model.detect(images)):
            odds[n] = joint_odds((first[n].odds + views[n].odds) / 2, found, model.classes) - vocabulary.thresholds()
            detected[n] = instances(views[n], found, model.classes, odds[n], _DETECTED)
    people = [(n, person) for n, things in enumerate(detected) for person in _main_people(things)]
    close_ups = _views([_crop(images[n], person) for n, person in people], _CLOSE_UP_SIDE)
    closer: list[dict[Thing, View]] = [{} for _ in images]
    for (n, person), view in zip(people, close_ups, strict=True):
        closer[n][person] = view
    return list(map(_picture, views, looks, odds, detected, closer))


def embed(images: Sequence[Image.Image]) -> list[Picture]:
    """The look and the regions of each image, for a gallery of given graphs. The caller sets ids and graphs."""
    vision = siglip.vision()
    looks = [(vision.look(patches).cpu().numpy(), patches) for patches in vision.see(images)]
    return [Picture("", Graph(), look=look, arrays=region_arrays(vision, patches, look)) for look, patches in looks]


def _views(images: Sequence[Image.Image], side: int) -> list[View]:
    vision = siglip.vision()
    return (
        [View(vision, patches, close_up=side == _CLOSE_UP_SIDE) for patches in vision.see(images, side)]
        if images
        else []
    )


def _main_people(things: list[Thing]) -> list[Thing]:
    people = [thing for thing in things if thing.name == "person" and thing.single]
    return [person for person in people if area(person.box) >= _SMALLEST_PERSON][:_CLOSE_UPS]


def _crop(image: Image.Image, thing: Thing) -> Image.Image:
    left, top, right, bottom = np.array(thing.box) * (*image.size, *image.size)
    return image.crop((int(left), int(top), int(right) + 1, int(bottom) + 1))


def _picture(view: View, embedding: Array, odds: Array, detected: list[Thing], closer: dict[Thing, View]) -> Picture:
    columns, (as_setting, settings) = vocabulary.columns(), view.settings()
    things = distinct(detected, view.things(odds, _SURE))
    things = [thing for thing in things if not any(_is_on(thing, person) for person in closer if thing not in detected)]
    if any(thing.is_a("building") for thing in things) and as_setting[columns["outdoors"]] > _LIKELY:
        things = [thing for thing in things if thing.name != "window"]  # they are parts of the building
    things = sorted(things, key=lambda thing: -thing.score * area(thing.box) ** 0.25)[:_MOST_THINGS]
    _describe([thing for thing in things if thing not in closer], view)
    for person in [thing for thing in things if thing in closer]:
        _ask(person, closer[person].look)
        things += _garments(person, closer[person], detected)

    for thing in things:
        if thing.name == "sky" and any(other.name == "cloud" for other in things):
            thing.attributes.append("cloudy")

    presence = np.maximum(expit(odds), as_setting)
    for thing in things:  # a name that is drawn is likely, however narrow
        drawn = [columns[sense] for sense in lexicon.names().senses(thing.name)]
        presence[drawn] = np.maximum(presence[drawn], max(thing.score * _BY_NAME, _LIKELY))
    ids = {thing: id for id, thing in enumerate(things)}
    objects = [_object(id, thing, presence[columns[thing.name]]) for thing, id in ids.items()]
    objects += [
        Object(len(ids) + n, name, (), (0.0, 0.0, 1.0, 1.0), round(float(presence[columns[name]]), 3))
        for n, name in enumerate(settings)
    ]
    relations = tuple(Relation(ids[a], predicate, ids[b]) for a, predicate, b in relate(things))
    look = whole_look(embedding, presence, view.shares, detected)
    graph, arrays = Graph(tuple(objects), relations), view.arrays(embedding)
    return Picture("", graph, look=look, presence=presence.astype(np.float16), arrays=arrays)


def _object(id: int, thing: Thing, chance: float) -> Object:
    left, top, right, bottom = (round(float(each), 3) for each in thing.box)
    return Object(id, thing.name, tuple(thing.attributes), (left, top, right, bottom), round(float(chance), 3))


def _is_on(thing: Thing, person: Thing) -> bool:
    return thing.is_a(*_WORN) and not thing.is_a("bag") and inside(thing.box, grown(person.box, 0.05)) > 0.5


def _garments(person: Thing, view: View, detected: list[Thing]) -> list[Thing]:
    worn = distinct([], [thing for thing in view.things(view.odds, _LIKELY) if thing.is_a(*_WORN)])
    worn = [thing for thing in worn if not any(thing.is_a(other.name) for other in detected)][:_GARMENTS]
    _describe(worn, view)
    for thing in worn:
        thing.box, thing.worn_by = within(thing.box, person.box), person
    return worn


def _describe(things: list[Thing], view: View) -> None:
    """Gives things their attributes. It passes over specks, and crowds, whose members differ."""
    things = [thing for thing in things if not thing.attributes]
    things = [thing for thing in things if area(thing.box) >= (3 if thing.is_a("person") else 1) * _SPECK]
    for thing, embedding in zip(things, view.embed([thing.mask for thing in things]) if things else [], strict=True):
        _ask(thing, embedding)


def _ask(thing: Thing, embedding: Array) -> None:
    for question in vocabulary.questions().values():
        if question.is_asked_of(thing.name):
            chances = View.answer(question, embedding)
            sure = [each for each in sorted(chances, key=lambda each: -chances[each]) if chances[each] >= question.sure]
            if question.topic == "who":
                thing.name = sure[0] if sure else "person"
            else:
                thing.attributes += [each for each in sure if each[0] != "_"]
                thing.doing |= chances
