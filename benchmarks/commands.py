"""How long commands take to answer: python benchmarks/commands.py [GALLERY of photos…]"""

import argparse
import os
import subprocess
import sys
import time
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def measure(*command: object) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit(f"{command} failed")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("galleries", nargs="*", metavar="GALLERY", help="to search besides sketches")
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    commands = {
        "scenehop --help": ["-m", "scenehop", "--help"],
        "scenehop search, warm": ["-m", "scenehop", "search", "a boy holding a racket", "a girl instead"],
        "importing its libraries": ["-c", "import torch, faiss, numba, tokenizers, safetensors, huggingface_hub"],
    }
    for gallery in args.galleries:
        requests = "someone on horseback at the water's edge", "no buildings"
        commands[f"scenehop search {gallery}"] = ["-m", "scenehop", "search", gallery, *requests]
    for name, arguments in commands.items():
        costs = sorted(measure(sys.executable, *arguments) for _ in range(args.runs))
        print(f"{name}: {costs[args.runs // 2]}, the median of {args.runs}", flush=True)


if __name__ == "__main__":
    main()
