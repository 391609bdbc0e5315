"""How long dates and places take to narrow a large gallery: python benchmarks/scope.py [--pictures N]

The pictures are empty but for a random day in twenty years, and a position near one of 2,000 random points in Europe.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from scenehop import Gallery, Graph, Picture, Wish
from scenehop.conversation.scope import Scopes
from scenehop.gallery.store import PLACE, write


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pictures", type=int, default=1_000_000)
    count, rng = parser.parse_args().pictures, np.random.default_rng(0)
    days = (np.datetime64("2005-01-01") + rng.integers(0, 20 * 365, count)).astype(str).tolist()
    towns = rng.uniform((35, -10), (60, 30), (2000, 2))
    positions = (towns[rng.integers(0, len(towns), count)] + rng.normal(0, 0.02, (count, 2))).round(4).tolist()
    pictures = (
        Picture(f"{day[:7]}/{n}.jpg", Graph(), {"taken": day, PLACE: {"latitude": north, "longitude": east}})
        for n, (day, (north, east)) in enumerate(zip(days, positions, strict=True))
    )
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder), pictures, {})
        scopes = Scopes(Gallery.open(folder), None)
        dates, places = map(Wish.date, ("2019", "summer 2021", "july")), map(Wish.place, ("italy", "paris", "spain"))
        for wish in (*dates, *places):
            started = time.perf_counter()
            rows = scopes.of([wish]).rows
            print(f"{wish}: {0 if rows is None else len(rows):,} pictures in {time.perf_counter() - started:.3f} s")


if __name__ == "__main__":
    main()
