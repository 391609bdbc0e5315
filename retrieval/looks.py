"""The look that a hit should have: that of the picture on screen, edited as its graph was."""

import numpy as np

from scenehop.gallery.store import Store
from scenehop.retrieval.beliefs import Beliefs
from scenehop.retrieval.labels import Row
from scenehop.retrieval.query import Query
from scenehop.wish import Look

_EARLIER = 0.5  # the share of the pictures before this one, without which a search drifts from where it began
_LEANING = 0.35  # of the way from the gallery's pictures without a wished thing to those with it


def wanted_look(query: Query, store: Store, beliefs: Beliefs) -> Row | None:
    """Of unit length; None where the gallery or the picture on screen has no look."""
    if (look := _vector(query.look, store)) is None:
        return None
    if earlier := [vector for each in query.earlier if (vector := _vector(each, store)) is not None]:
        look = (1 - _EARLIER) * look + _EARLIER * np.mean(earlier, axis=0)
    things = {wish.name: wish.absent for wish in query.wishes if wish.is_about_a_thing}
    for name, absent in things.items():
        look = look + (-_LEANING if absent else _LEANING) * beliefs.leaning(name)
    return (look / (np.linalg.norm(look) or 1)).astype(np.float32)


def _vector(look: Look | None, store: Store) -> Row | None:
    if store.looks is None or look is None:
        return None
    if isinstance(look, str):
        return store.looks[store.row(look)] if look in store else None
    # A parsed photo's look begins with the embedding that other galleries hold alone.
    vector = np.zeros(width := store.looks.shape[1], np.float32)
    vector[: len(look)] = look[:width]
    return vector / (np.linalg.norm(vector) or 1)
