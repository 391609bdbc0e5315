"""What opens over the ordinary page: one picture at full size, the collection, and the gallery to browse."""

import math
import posixpath
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime

from scenehop import Gallery, ScenehopError
from scenehop.app import downloads, render
from scenehop.app.actions import Action, field
from scenehop.app.visit import Visit
from scenehop.gallery.dates import iso_date
from scenehop.gallery.ids import folded

BROWSED = 24  # pictures on a page of the browser


def viewer(visit: Visit, action: Action, options: render.Options, is_owner: bool) -> str:
    """Draws the picture `id` large. The arrows lead through the list that `within` names."""
    id, within, gallery = field(action, "id", str), field(action, "within", str, "hits"), visit.session.gallery
    gallery.row(id)
    hits = [hit for turn in visit.session.turns[-1:] for hit in turn.hits]
    burst = next(((hit.id, *hit.burst) for hit in hits if hit.burst and id in (hit.id, *hit.burst)), ())
    lists: dict[str, Callable[[], Sequence[str]]] = {
        "hits": lambda: visit.hits,
        "burst": lambda: burst,
        "beside": visit.compared,
        "collected": lambda: visit.collected,
    }
    ids = lists[within]() if within in lists else []
    ids = [each for each in ids if each in gallery] if id in ids else [id]
    return render.html(
        "viewer.html",
        id=id,
        ids=ids,
        within=within,
        burst=[each for each in burst if each in gallery],
        gallery=gallery,
        session=visit.session,
        options=options,
        size=render.FULL if is_owner else render.MEDIUM,
        taken=_taken(gallery, id),
        folder=posixpath.dirname(id),
        name=posixpath.basename(id),
        path=_path(gallery, id) if is_owner else "",
        download=downloads.address(visit.source.name, id),
    )


def collection(visit: Visit, options: render.Options, is_owner: bool) -> str:
    values = {"name": visit.source.name, "gallery": visit.session.gallery, "is_owner": is_owner}
    return render.html("collection.html", options=options, **values)


def browser(visit: Visit, action: Action, options: render.Options) -> str:
    """Draws one page of the pictures whose names hold the action's `text`."""
    gallery, text = visit.session.gallery, field(action, "text", str, "").strip()
    ids = visit.among(gallery) or gallery.ids
    if part := folded(text):
        ids = [id for id in ids if part in folded(id)]
    pages = max(math.ceil(len(ids) / BROWSED), 1)
    page = min(max(field(action, "page", int, 0), 0), pages - 1)
    places = range(page * BROWSED, (page + 1) * BROWSED)
    shown = spread(ids, places) if gallery.scenes else ids[places.start : places.stop]
    values = {"ids": shown, "page": page, "pages": pages, "text": text, "narrowing": visit.narrowing}
    return render.html("browse.html", gallery=gallery, picture=options.picture, **values)


def spread(ids: Sequence[str], places: range) -> list[str]:
    """Picks the ids at those places of a fixed shuffle, since neighbours in a gallery look alike."""
    stride = next(n for n in range(int(0.382 * len(ids)) + 1, 2 * len(ids) + 2) if math.gcd(n, len(ids)) == 1)
    return [ids[n * stride % len(ids)] for n in places if n < len(ids)]


def _taken(gallery: Gallery, id: str) -> str:
    """When a photo was taken, as "3 July 2019, 12:00"."""
    if (stamp := iso_date(gallery.info(id).get("taken"))) is None:
        return ""
    time = datetime.fromisoformat(stamp)
    return f"{time.day} {time:%B %Y}" + (f", {time:%H:%M}" if time.hour or time.minute else "")


def _path(gallery: Gallery, id: str) -> str:
    with suppress(ScenehopError):  # it is drawn, or has graphs alone
        return str(gallery.path(id).resolve())
    return ""
