"""Embeds texts into the space of a gallery's pictures. A model loads only for a text that is neither known nor shipped.

`about` is the gallery's record, which names its model. Without it, the model is SigLIP 2.
"""

import threading
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from scenehop.assets import ASSETS
from scenehop.language import lexicon
from scenehop.models.embedders import embedder_of

Vectors = NDArray[np.float32]

SHIPPED = ASSETS / "photos" / "embeddings.npz"
WIDTH = 768  # of SigLIP 2's embeddings
TEMPLATES = "a photo of {a}.", "{}", "there is {a} in the scene."  # a name's embedding is their mean

_known: LRUCache[tuple[str | None, str], Vectors] = LRUCache(4096)
_knowing = threading.Lock()
_embedding = threading.Lock()  # one pass uses every core, so two at once would both be late


def embed_texts(texts: Sequence[str], about: Mapping[str, Any] | None = None) -> Vectors:
    """Unit embeddings [texts, width] of the texts as they are, in one pass for those that were not asked for lately."""
    model = (about or {}).get("embedding")
    with _knowing:
        found = {text: _known[model, text] for text in texts if (model, text) in _known}
    if new := [text for text in dict.fromkeys(texts) if text not in found]:
        with _embedding:
            found |= dict(zip(new, _through_the_model(new, about or {}), strict=True))
        with _knowing:
            _known.update({(model, text): found[text] for text in new})
    return np.array([found[text] for text in texts], np.float32)


def embed_name(name: str, about: Mapping[str, Any] | None = None) -> Vectors:
    """The unit embedding of a thing's name: the shipped one, or else the mean over a few sentences about it."""
    vector = shipped_name(name, about)
    return embed_phrases([name], TEMPLATES, about)[0] if vector is None else vector


def embed_phrases(phrases: Sequence[str], templates: Sequence[str], about: Mapping[str, Any] | None = None) -> Vectors:
    """Each phrase's mean embedding over templates, in which {} is the phrase and {a} has its article too."""
    texts = [each.format(phrase, a=lexicon.with_article(phrase)) for phrase in phrases for each in templates]
    sums = embed_texts(texts, about).reshape(len(phrases), len(templates), -1).sum(axis=1)
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def shipped_name(name: str, about: Mapping[str, Any] | None = None) -> Vectors | None:
    """A name's embedding, if that needs no model."""
    if (about or {}).get("embedding"):
        return None
    return shipped().get(name if name in shipped() else lexicon.names().canonical(name))


@cache
def shipped() -> dict[str, Vectors]:
    """SigLIP 2's unit vectors by name, and by "topic:answer" for the photo parser's questions."""
    with np.load(SHIPPED) as stored:
        vectors = stored["mean"] + stored["scales"][:, None] * stored["steps"]
        keys = stored["keys"].tobytes().decode().split("\n")
    return dict(zip(keys, vectors / np.linalg.norm(vectors, axis=1, keepdims=True), strict=True))


def ship(vectors: dict[str, Vectors]) -> None:
    """Stores the shipped vectors, a byte a number. What all texts share is most of each, so it is stored once."""
    matrix = np.array(list(vectors.values()))
    own = matrix - (mean := matrix.mean(axis=0))
    scales = np.abs(own).max(axis=1) / 127
    keys = np.frombuffer("\n".join(vectors).encode(), np.uint8)
    np.savez_compressed(SHIPPED, keys=keys, mean=mean, scales=scales, steps=np.int8((own / scales[:, None]).round()))


def _through_the_model(texts: list[str], about: Mapping[str, Any]) -> Vectors:
    if model := embedder_of(about):
        return model.texts(texts)
    from scenehop.models.siglip_text import text_tower

    return text_tower().embed(texts).numpy()
