"""How fast photos are indexed, beside decoding each and running SigLIP 2 once; and indexing an unchanged folder again.

    python benchmarks/photo_indexing.py PHOTOS [--photos 32] [--unchanged 50000]

The first photos of PHOTOS are blown up to 12 megapixels, with grain. Models are loaded before the clock starts.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers import AutoImageProcessor, SiglipVisionModel

from scenehop.models import siglip
from scenehop.models.pretrained import SIGLIP, best_device, fastest_dtype, fetch
from scenehop.scenes.photos import Indexer, parse_image

BATCH = 8


def blow_up(sources: list[Path], folder: Path) -> list[Path]:
    grain = np.random.default_rng(0).integers(-6, 7, (3000, 4000, 1), np.int16)
    for n, source in enumerate(sources):
        pixels = np.asarray(Image.open(source).convert("RGB").resize((4000, 3000), Image.Resampling.BILINEAR)) + grain
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(folder / f"{n}.jpg", quality=92)
    return sorted(folder.iterdir())


def peer(files: list[Path], *, draft: bool) -> float:
    """transformers' usual way, batched and in the fastest precision. With `draft`, JPEG's cheap 1/8 decoding."""
    dtype = fastest_dtype(device := best_device())
    model = siglip.pretrained(SiglipVisionModel, SIGLIP, dtype=dtype).to(device)
    processor = AutoImageProcessor.from_pretrained(fetch(SIGLIP))

    def embed(batch: list[Path]) -> None:
        images = [Image.open(file) for file in batch]
        for image in images * draft:
            image.draft(None, (224, 224))
        with torch.inference_mode():
            model(processor(images, return_tensors="pt").pixel_values.to(device, dtype)).pooler_output.cpu()

    embed(files[:1])
    started = time.perf_counter()
    for start in range(0, len(files), BATCH):
        embed(files[start : start + BATCH])
    return time.perf_counter() - started


def ours(folder: Path, out: Path) -> tuple[float, float]:
    """Seconds until every photo is searchable, and until every one is fully parsed."""
    indexer, started = Indexer(folder, out), time.perf_counter()
    (running := threading.Thread(target=indexer.run)).start()
    while indexer.progress.stage in ("scanning", "reading"):
        time.sleep(0.01)
    searchable = time.perf_counter() - started
    running.join()
    return searchable, time.perf_counter() - started


def unchanged(source: Path, scratch: Path, count: int) -> float:
    """The whole command. The files are copies of one photo with their own last bytes, and share its parse."""
    from scenehop.scenes.photos import workers

    Image.open(source).resize((16, 12)).save(small := scratch / "small.jpg")
    for n in range(count):
        (scratch / "many" / str(n // 500)).mkdir(parents=True, exist_ok=True)
        (scratch / "many" / str(n // 500) / f"IMG_{n}.jpg").write_bytes(small.read_bytes() + str(n).encode())
    parsed = parse_image(Image.open(source))
    workers.parse_files = lambda files, *_: [parsed] * len(files)
    Indexer(scratch / "many", scratch / "many.gallery").run()
    started = time.perf_counter()
    command = [sys.executable, "-m", "scenehop", "index", scratch / "many", "--out", scratch / "many.gallery"]
    subprocess.run(command, check=True)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photos", type=int, default=32)
    parser.add_argument("--unchanged", type=int, default=50_000)
    args = parser.parse_args()
    sources = sorted(args.folder.glob("*.jpg"))
    with tempfile.TemporaryDirectory() as scratch:
        if args.photos:
            (large := Path(scratch, "large")).mkdir()
            files = blow_up(sources[: args.photos], large)
            parse_image(Image.open(sources[0]))
            searchable, parsed = ours(large, Path(scratch, "large.gallery"))
            memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
            plain, drafted = peer(files, draft=False), peer(files, draft=True)
            print(f"{len(files)} JPEGs of 12 megapixels, {os.cpu_count()} cores, {memory:.1f} GB at most")
            rows = {"decoding and SigLIP 2": plain, "the same, decoding at 1/8": drafted}
            for title, seconds in (rows | {"searchable": searchable, "fully parsed": parsed}).items():
                print(f"{title:28}{1000 * seconds / len(files):6.0f} ms a photo{seconds / plain:6.2f} ×")
        if args.unchanged:
            seconds = unchanged(sources[0], Path(scratch), args.unchanged)
            print(f"{args.unchanged:,} unchanged photos again: {seconds:.1f} s")


if __name__ == "__main__":
    main()
