"""Finds a benchmark's pictures in a gallery, whose ids may have other folders, extensions or leading zeros."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import replace
from itertools import takewhile

from scenehop.errors import ScenehopError
from scenehop.evaluation.benchmark import Benchmark
from scenehop.gallery import Gallery

_EXTENSION = re.compile(r"\.(jpe?g|png|webp|gif|bmp|tiff?|hei[cf]|avif)$", re.IGNORECASE)
_COCO_NUMBER = re.compile(r"\w+_(\d{12})|(\d{1,12})")  # COCO_val2014_000000000042, 000000000042, 42


def stem(name: str) -> str:
    """A picture's name without its folders and its extension."""
    return _parts(name)[-1]


def coco_number(name: str) -> int | None:
    """The number in a COCO file name, or None for any other name."""
    match = _COCO_NUMBER.fullmatch(stem(name))
    return int(match[1] or match[2]) if match else None


def match_to_gallery(benchmark: Benchmark, gallery: Gallery) -> Benchmark:
    """Replaces the benchmark's picture names with the gallery's ids. Raises if any picture is missing or ambiguous."""
    named = [name for query in benchmark.queries for name in query.pictures()]
    names = list(dict.fromkeys([*named, *(benchmark.split or ())]))
    found = {name: [gallery.ids[gallery.row(name)]] for name in names if name in gallery}
    if others := [name for name in names if name not in found]:
        found |= _find(others, gallery)
    if missing := [name for name in names if not found[name]]:
        raise ScenehopError(
            f"The gallery lacks {len(missing):,} of the benchmark's {len(names):,} pictures, such as "
            f"{', '.join(map(repr, missing[:3]))}. Its ids look like {gallery.ids[0]!r}. Nothing was scored, since "
            "the figures would not be the benchmark's: index all of its pictures."
        )
    if ambiguous := next((name for name in names if len(found[name]) > 1), None):
        raise ScenehopError(
            f"The benchmark's picture {ambiguous!r} could be the gallery's "
            f"{' or '.join(map(repr, found[ambiguous][:3]))}. Index only the benchmark's own pictures."
        )
    ids = {name: found[name][0] for name in names}
    split = benchmark.split and tuple(dict.fromkeys(ids[name] for name in benchmark.split))
    queries = tuple(query.with_ids(ids.__getitem__) for query in benchmark.queries)
    if split and (outside := {id for query in queries for id in (*query.targets, *query.subset)} - set(split)):
        raise ScenehopError(f"The split leaves out {min(outside)!r}, which a query asks for. Is it this benchmark's?")
    whole = not split or len(split) == len(gallery)
    return replace(benchmark, queries=queries, split=None if whole else split, names={ids[n]: n for n in names})


def _find(names: list[str], gallery: Gallery) -> dict[str, list[str]]:
    """Finds the ids that fit each name best: by file name or else COCO's number, then by the most similar path."""
    index: dict[str | int | None, dict[str, str]] = defaultdict(dict)
    for id in gallery:
        for alias in (id, gallery.info(id).get("file", id)):
            index[stem(alias)][id] = index[coco_number(alias)][id] = alias
    index.pop(None, None)

    def best(name: str) -> list[str]:
        aliases = index.get(stem(name)) or index.get(coco_number(name), {})
        fits = {id: (_shared_parts(name, alias), alias.endswith(name)) for id, alias in aliases.items()}
        return [id for id, fit in fits.items() if fit == max(fits.values())]

    return {name: best(name) for name in names}


def _parts(name: str) -> list[str]:
    """Splits a path into its folders and its file name, without the extension."""
    return re.split(r"[/\\]", _EXTENSION.sub("", unicodedata.normalize("NFC", name)))  # macOS decomposes accents


def _shared_parts(a: str, b: str) -> int:
    """How many parts two paths share at their ends."""
    pairs = zip(reversed(_parts(a)), reversed(_parts(b)), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
