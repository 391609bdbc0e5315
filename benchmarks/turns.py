"""Whole turns on `sketches`: their time, and how often the shortlist's first hit is as near as a full scan's.

python benchmarks/turns.py [--pictures 1000000] [--peer]

A simulated visitor takes five turns a search. Half the requests are the page's own suggestions, and the others name
things drawn at random from the whole gallery, so that many have no exact answer.
"""

import argparse
import random
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator

import numpy as np

from scenehop import Gallery, Picture, Session, Turn
from scenehop.cache import cache_folder
from scenehop.gallery.store import MANIFEST, write
from scenehop.language import lexicon
from scenehop.retrieval.search import searcher_of
from scenehop.scenes import sketches


def gallery_of(pictures: int) -> Gallery:
    built_in = Gallery.open("sketches")
    if pictures == len(built_in):
        return built_in
    folder = cache_folder() / f"sketches-{sketches.VERSION}-{pictures}.gallery"
    if not (folder / MANIFEST).exists():
        write(folder, (Picture(*scene) for scene in sketches.scenes(pictures)), built_in.about)
        sys.exit(subprocess.call([sys.executable, *sys.argv]))  # so that making it does not count towards the memory
    return Gallery.open(folder)


def request(rng: random.Random, session: Session) -> str:
    graph, elsewhere = session.screen.graph, session.gallery[rng.choice(session.gallery.ids)]
    new = rng.choice(elsewhere.objects).name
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


def turns(gallery: Gallery, searches: int, seed: int) -> Iterator[tuple[Turn, float]]:
    rng = random.Random(seed)
    for _ in range(searches):
        session = Session(gallery, rng.choice([None, rng.choice(gallery.ids)]))
        for _ in range(5):
            text, start = request(rng, session), time.perf_counter()
            turn = session.ask(text)
            turn.diff  # noqa: B018
            yield turn, time.perf_counter() - start


def peer_seconds(pictures: int, requests: list[str]) -> list[float]:
    """SigLIP 2's text tower in its fastest precision, then a flat FAISS index, whose speed no vectors change."""
    import faiss
    import torch
    from transformers import AutoTokenizer, SiglipTextModel

    from scenehop.models.pretrained import fastest_dtype, fetch

    folder = fetch("google/siglip2-base-patch16-224")
    tokenizer = AutoTokenizer.from_pretrained(folder)
    tower = SiglipTextModel.from_pretrained(folder, dtype=fastest_dtype(torch.device("cpu")))
    index = faiss.IndexFlatIP(tower.config.hidden_size)
    index.add(np.random.default_rng(0).random((pictures, index.d), np.float32))
    seconds = []
    with torch.inference_mode():
        for text in requests:
            start = time.perf_counter()
            tokens = tokenizer([text.lower()], padding="max_length", max_length=64, return_tensors="pt")
            index.search(tower(tokens.input_ids).pooler_output.float().numpy(), 10)
            seconds.append(time.perf_counter() - start)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", type=int, default=100_000)
    parser.add_argument("--searches", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--peer", action="store_true", help="also time a SigLIP 2 text search of as many pictures")
    args = parser.parse_args()

    folder = gallery_of(args.pictures).folder
    Session(Gallery.open("sketches")).ask("a dog")  # loads the editor and the compiled code
    start = time.perf_counter()
    gallery = Gallery.open(folder)
    Session(gallery).ask("a dog")
    print(f"{len(gallery):,} pictures: opened and first turn taken in {time.perf_counter() - start:.2f} s")

    taken, seconds = zip(*turns(gallery, args.searches, args.seed), strict=True)
    median, slow = statistics.median(seconds), statistics.quantiles(seconds, n=20)[-1]
    print(f"A turn: median {median * 1e3:.1f} ms, 95% under {slow * 1e3:.1f} ms, over {len(taken)} turns")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB")

    answered, every = [turn for turn in taken if turn.hit], np.arange(len(gallery))
    scans = [searcher_of(gallery).search(turn.query, 1, among=every, without=turn.before.seen)[0] for turn in answered]
    as_near = [turn.hits[0].distance <= scan.distance + 1e-5 for turn, scan in zip(answered, scans, strict=True)]
    print(f"First hit as near as a full scan's: {100 * statistics.mean(as_near):.1f}% of {len(answered)} turns")
    if args.peer:
        peer = statistics.median(peer_seconds(len(gallery), [turn.request for turn in taken[:100]]))
        print(f"SigLIP 2 text search: median {peer * 1e3:.1f} ms, {peer / median:.1f} times as long")


if __name__ == "__main__":
    main()
