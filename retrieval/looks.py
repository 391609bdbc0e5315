"""The look that a hit should have: that of the picture on screen and of the liked ones, edited as the graph was."""

from collections.abc import Iterable

import numpy as np

from scenehop.gallery.store import Store
from scenehop.retrieval.beliefs import SURE, Beliefs
from scenehop.retrieval.costs import SoftCosts
from scenehop.retrieval.labels import Row
from scenehop.retrieval.measures import Measures
from scenehop.retrieval.query import Query
from scenehop.wish import Look

_EARLIER = 0.5  # the share of the pictures before this one, without which a search drifts from where it began
_LEANING = 0.35  # of the way from the gallery's pictures without a wished thing to those with it
_LIKED = 3.0  # the liked pictures together, against the one on screen and those before it
_REJECTED = 0.3  # how much of what sets the rejected pictures apart is taken off


def wanted_look(query: Query, store: Store, beliefs: Beliefs, costs: SoftCosts) -> Row | None:
    """The wanted look, whose length is how much it counts; None if no picture with a look has been shown or marked."""
    here, earlier, liked, rejected = (
        _mean(each, store) for each in ([query.look], query.earlier, query.liked, query.rejected)
    )
    if here is not None and earlier is not None:
        here = (1 - _EARLIER) * here + _EARLIER * earlier
    shares = (here, 1.0 if query.leans else costs.apart), (liked, _LIKED)
    if parts := [(vector, share) for vector, share in shares if vector is not None and share]:
        weight = sum(share for _, share in parts)
        look = np.sum([share * vector for vector, share in parts], axis=0) / weight
        things = {wish.name: wish.absent for wish in query.wishes if wish.is_about_a_thing and not wish.but}
        for name, absent in things.items():
            if absent or not (beliefs.needs_the_model(name) or _surely_holds(query.look, name, store, beliefs)):
                look = look + (-_LEANING if absent else _LEANING) * beliefs.leaning(name)
    elif rejected is not None:
        return (costs.look * _REJECTED * (beliefs.sample.looks.mean(axis=0) - rejected)).astype(np.float32)
    else:
        return None
    if rejected is not None:
        look = look + _REJECTED * (look - rejected)
    return (costs.look * weight * look / (np.linalg.norm(look) or 1)).astype(np.float32)


def vector_of(look: Look | None, store: Store) -> Row | None:
    """A look as the gallery's are: of its width and of unit length."""
    if store.looks is None or look is None:
        return None
    if isinstance(look, str):
        return _measures(look, store).looks[0] if look in store else None
    # A parsed photo's look begins with the embedding that other galleries hold alone.
    vector = np.zeros(width := store.looks.shape[1], np.float32)
    vector[: len(look)] = look[:width]
    return vector / (np.linalg.norm(vector) or 1)


def _surely_holds(look: Look | None, name: str, store: Store, beliefs: Beliefs) -> bool:
    return isinstance(look, str) and look in store and bool(beliefs.of(name, _measures(look, store))[0] >= SURE)


def _measures(id: str, store: Store) -> Measures:
    return Measures(store, np.array([store.row(id)]))


def _mean(looks: Iterable[Look | None], store: Store) -> Row | None:
    vectors = [vector for each in looks if (vector := vector_of(each, store)) is not None]
    return np.mean(vectors, axis=0) if vectors else None
