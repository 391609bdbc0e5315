"""A parsed photo's look: its embedding, followed by a short vector of what it is made up of.

The embedding alone mostly says what a photo is about. Whether two photos hold the same things, in like amounts, is told
better by every name's confidence and share, including the names too weak to draw.
"""

import hashlib
from collections import Counter
from functools import cache

import numpy as np

from scenehop.scenes.photos import vocabulary
from scenehop.scenes.photos.things import Array, Thing, area

WIDTH = 256
_OF_MAKEUP = 0.8  # its share of the cosine between two looks
_OF_BOX = 3.0  # a detected thing's box adds to its share: it is surely there, and patches make small things too small
_PLACE = 0.2  # the size that a setting counts for
_CAPTIONS, _FEW = 39_369, 200  # in which mentions.tsv was counted; and the mentions below which names are equally rare


def whole_look(embedding: Array, presence: Array, shares: Array, detected: list[Thing]) -> Array:
    """Joins a photo's embedding and the vector of what it is made up of.

    `presence` and `shares` hold a number for each column of the vocabulary.
    """
    directions, is_place = _directions()
    names, shares = len(directions), shares.copy()
    for thing in detected:
        shares[vocabulary.columns()[vocabulary.basic(thing.name)]] += _OF_BOX * area(thing.box)
    makeup = (presence[:names] ** 0.85 * np.where(is_place, _PLACE, shares[:names] ** 0.3)) @ directions
    makeup *= _OF_MAKEUP**0.5 / np.linalg.norm(makeup)
    return np.concatenate([(1 - _OF_MAKEUP) ** 0.5 * embedding, makeup], dtype=np.float32)


@cache
def _directions() -> tuple[Array, np.ndarray]:
    """Each name's vector, and which names are places. A name that people seldom mention has a longer one.

    Random signs keep the cosines between photos. They come from a hash, so every machine has the same.
    """
    names = vocabulary.names().values()
    hashes = b"".join(hashlib.shake_128(each.name.encode()).digest(WIDTH // 8) for each in names)
    signs = np.unpackbits(np.frombuffer(hashes, np.uint8)).reshape(-1, WIDTH) * np.float32(2) - 1
    counted = np.array([each.kind != "part" and vocabulary.basic(each.name) == each.name for each in names])
    mentions = Counter[str]()
    for name, times in vocabulary.table("mentions.tsv"):
        mentions[vocabulary.basic(name)] += int(times)
    rarities = np.log([1.2 + _CAPTIONS / (mentions[each.name] + _FEW) for each in names], dtype=np.float32)
    return signs * (counted * rarities)[:, None], np.array([each.kind == "place" for each in names])
