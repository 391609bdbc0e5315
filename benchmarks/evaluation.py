"""Times `scenehop eval` on as many queries as CIRR has, from start to exit, on a gallery that is already indexed.

    python benchmarks/evaluation.py GALLERY REQUESTS.jsonl [--queries 4000] [--system scenehop]

Each line of the file has a "request". No query repeats another's words, which would be remembered and cost nothing.
References and targets are drawn at random, so the scores mean nothing.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from scenehop import Gallery

SET = 6  # pictures in one of CIRR's subsets


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("gallery")
    parser.add_argument("requests", type=Path)
    parser.add_argument("--queries", type=int, default=4000)
    parser.add_argument("--system", default="scenehop")
    args = parser.parse_args()
    rng, ids = random.Random(0), Gallery.open(args.gallery).ids
    said = sorted({json.loads(line)["request"] for line in args.requests.read_text("utf-8").splitlines()})
    captions = rng.sample(said, min(len(said), args.queries))
    captions += [" and ".join(rng.sample(said, 2)) for _ in range(args.queries - len(captions))]
    records = [
        {"pairid": n, "reference": own[0], "target_hard": own[1], "caption": caption, "img_set": {"members": own}}
        for n, caption in enumerate(captions)
        for own in [rng.sample(ids, SET)]
    ]
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "captions.json")).write_text(json.dumps(records))
        command = [sys.executable, "-m", "scenehop", "eval", file, "--gallery", args.gallery, "--system", args.system]
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    print(f"{args.queries:,} queries on {len(ids):,} pictures with {args.system}: {time.perf_counter() - start:.0f} s")


if __name__ == "__main__":
    main()
