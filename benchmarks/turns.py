"""Whole turns: their time, and how often the shortlist's first hit is as near as a full scan's.

    python benchmarks/turns.py [--pictures 1000000] [--peer] [--json]
    python benchmarks/turns.py --photos GALLERY [--said descriptions.jsonl] [--pictures N] [--peer] [--json]

It searches `sketches`, or with --photos as many photos as asked for, made by varying that gallery's. They take 14 kB
each in the cache folder. A simulated visitor takes five turns a search. Half the requests are the page's own
suggestions, and the others name things drawn at random from the whole gallery, so that many have no exact answer. On
photos half of all requests are descriptions instead: people's own from --said, or else made from a photo's graph.
No search finds its words already embedded by an earlier one.

With --peer, plain text search takes the same requests after every 25 turns, so that a slow spell of the machine falls
on both.
"""

import argparse
import json
import random
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import peer
from photo_weights import read_descriptions

from scenehop import Gallery, Graph, Picture, Session, Turn
from scenehop.cache import cache_folder
from scenehop.gallery.store import MANIFEST, write
from scenehop.language import lexicon
from scenehop.models import texts
from scenehop.retrieval.bits import on_all_cores
from scenehop.retrieval.search import searcher_of
from scenehop.scenes import sketches

NOISE = 0.3  # the length of what is added to a look, so that a photo's variants are look-alikes and not duplicates
ROUND = 25  # turns, after which the peer takes the same requests
SCANNED = 20_000  # pictures that a full scan ranks for all turns at a time, so that the disk is read once


def gallery_of(pictures: int, photos: Path | None = None) -> Gallery:
    source = Gallery.open(photos or "sketches")
    if pictures == len(source):
        return source
    folder = cache_folder() / f"{source.name}-{source.version}-{pictures}.gallery"
    if not (folder / MANIFEST).exists():
        made = varied(source, pictures) if photos else (Picture(*scene) for scene in sketches.scenes(pictures))
        write(folder, made, source.about)
        Session(Gallery.open(folder)).ask("a dog")  # a large gallery's first search leaves its bits on disk
        sys.exit(subprocess.call([sys.executable, *sys.argv]))  # so that making it does not count towards the memory
    return Gallery.open(folder)


def varied(source: Gallery, count: int) -> Iterator[Picture]:
    """Each is one of the gallery's photos with up to 40% of another blended in, and noise."""
    rng, records = np.random.default_rng(0), [source.record(id) for id in source]
    looks, presence = source.looks, None if source.presence is None else source.presence.astype(np.float32)
    for start in range(0, count, 1000):
        own = np.arange(start, min(start + 1000, count)) % len(source)
        other, share = rng.integers(len(source), size=len(own)), 0.4 * rng.random((len(own), 1), np.float32)
        noise = rng.standard_normal((len(own), looks.shape[1]), np.float32) * NOISE * looks.std(axis=0)
        blends = (1 - share) * looks[own] + share * looks[other] + noise / np.linalg.norm(looks.std(axis=0))
        blends /= np.linalg.norm(blends, axis=1, keepdims=True)
        chances = [None] * len(own) if presence is None else (1 - share) * presence[own] + share * presence[other]
        for n, row in enumerate(own.tolist()):
            info = records[row].info | {"file": source.ids[row]}
            yield replace(records[row], id=f"{start + n}.jpg", info=info, look=blends[n], presence=chances[n])


def description(rng: random.Random, graph: Graph) -> str:
    """A sentence about a few of a picture's things."""
    phrases = {item.id: lexicon.with_article(" ".join([*item.attributes[:1], item.name])) for item in graph.objects}
    facts = [f"{phrases[each.subject]} {each.predicate} {phrases[each.object]}" for each in graph.relations]
    things = list(phrases.values()) or ["a view"]
    return f"{rng.choice(facts or things)}, with {rng.choice(things)} in the background"


def request(rng: random.Random, session: Session) -> str:
    graph, elsewhere = session.screen.graph, session.gallery[rng.choice(session.gallery.ids)]
    new = rng.choice(elsewhere.objects).name if elsewhere.objects else "dog"
    if not graph.objects:
        names = {item.id: lexicon.with_article(item.name) for item in elsewhere.objects}
        scenes = [f"{names[each.subject]} {each.predicate} {names[each.object]}" for each in elsewhere.relations]
        return rng.choice([*scenes, lexicon.with_article(new)])
    if rng.random() < 0.5 and (suggestions := session.suggestions()):
        return rng.choice(suggestions)
    old, colour = rng.choice(graph.objects).name, rng.choice(["red", "blue", "green", "yellow"])
    a_new = lexicon.with_article(new)
    return rng.choice(
        [
            f"add {a_new}",
            f"no {lexicon.plural(old)}",
            f"{a_new} instead of the {old}",
            f"make the {old} {colour}",
            f"two {lexicon.plural(old)}",
        ]
    )


def turns(gallery: Gallery, searches: int, seed: int, said: list[str] | None = None) -> Iterator[tuple[Turn, float]]:
    rng = random.Random(seed)
    for _ in range(searches):
        texts._known.clear()  # or a request that an earlier search made would skip the text model
        session = Session(gallery, rng.choice([None, rng.choice(gallery.ids)]))
        for _ in range(5):
            if gallery.looks is not None and rng.random() < 0.5:
                text = rng.choice(said) if said else description(rng, gallery[rng.choice(gallery.ids)])
            else:
                text = request(rng, session)
            start = time.perf_counter()
            turn = session.ask(text)
            turn.diff  # noqa: B018
            yield turn, time.perf_counter() - start


def as_near_as_a_scan(gallery: Gallery, answered: list[Turn]) -> list[bool]:
    """For each turn, whether no picture of the gallery is nearer than its first hit."""
    rankings = [searcher_of(gallery).ranking(turn.query) for turn in answered]

    def nearest(rows: np.ndarray) -> list[tuple[float, str]]:
        found = (ranking.nearest(ranking.candidates(rows), 1) for ranking in rankings)
        return [(each.distances[0], gallery.ids[each.rows[0]]) for each in found]

    pieces = np.array_split(np.arange(len(gallery)), len(gallery) // SCANNED + 1)
    best = map(min, zip(*on_all_cores(nearest, pieces), strict=True))
    hits = (turn.hits[0] for turn in answered)
    return [bool(hit.id == id or hit.distance <= least + 1e-4) for hit, (least, id) in zip(hits, best, strict=True)]


def own_memory() -> float | None:
    """Gigabytes that the process holds besides mapped files, which the system takes back when it needs to. On Linux."""
    status = Path("/proc/self/status")
    return int(status.read_text().partition("RssAnon:")[2].split()[0]) / 2**20 if status.exists() else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--photos", type=Path, metavar="GALLERY", help="a gallery with embeddings to vary")
    parser.add_argument("--said", type=Path, help="PhotoBook's descriptions or COCO's captions")
    parser.add_argument("--pictures", type=int, default=100_000)
    parser.add_argument("--searches", type=int, default=100)
    parser.add_argument("--scans", type=int, help="turns to check against a full scan; all on sketches, 50 on photos")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--peer", action="store_true", help="also time a SigLIP 2 text search of as many pictures")
    parser.add_argument("--json", action="store_true", help="end with a line of all the figures")
    args = parser.parse_args()
    if args.photos and Gallery.open(args.photos).looks is None:
        parser.error(f"{args.photos} has no embeddings.")

    folder = gallery_of(args.pictures, args.photos).folder
    Session(Gallery.open(args.photos or "sketches")).ask("a wet dog on a mat")  # loads the models and the compiled code
    start = time.perf_counter()
    gallery = Gallery.open(folder)
    Session(gallery).ask("a dog")
    figures = {"pictures": len(gallery), "open_s": time.perf_counter() - start}
    print(f"{len(gallery):,} pictures: opened and first turn taken in {figures['open_s']:.2f} s")

    said = [text for each in read_descriptions(args.said).values() for text in each] if args.said else None
    taken, seconds, of_the_peer = list[Turn](), list[float](), list[float]()
    with peer.timed_search(len(gallery)) if args.peer else nullcontext() as timed_search:
        for turn, took in turns(gallery, args.searches, args.seed, said):
            taken.append(turn)
            seconds.append(took)
            if timed_search and (len(taken) % ROUND == 0 or len(taken) == 5 * args.searches):
                of_the_peer += timed_search([each.request for each in taken[len(of_the_peer) :]])
    figures |= {"median_ms": 1e3 * statistics.median(seconds), "p95_ms": 1e3 * np.percentile(seconds, 95)}
    print(f"A turn: median {figures['median_ms']:.1f} ms, 95% under {figures['p95_ms']:.1f}, over {len(taken)} turns")
    figures["peak_gb"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2 ** (
        30 if sys.platform == "darwin" else 20
    )
    print(f"Peak memory: {figures['peak_gb']:.2f} GB")
    if own := own_memory():
        figures["own_gb"] = own
        print(f"Without mapped files: {own:.2f} GB")

    if answered := [turn for turn in taken if turn.hit][
        : (50 if args.photos else None) if args.scans is None else args.scans
    ]:
        figures["as_a_scan"] = 100 * statistics.mean(as_near_as_a_scan(gallery, answered))
        print(f"First hit as near as a full scan's: {figures['as_a_scan']:.1f}% of {len(answered)} turns")
    if args.peer:
        figures["peer_ms"] = median = 1e3 * statistics.median(of_the_peer)
        print(f"SigLIP 2 text search: median {median:.1f} ms, {median / figures['median_ms']:.1f} times as long")
    if args.json:
        print(json.dumps({name: round(value, 2) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
