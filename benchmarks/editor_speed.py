"""The time of one edit beside one pass of transformers' MiniLM over the same tokens, and the rate of a batch.

python benchmarks/editor_speed.py [REQUESTS.jsonl]

Without a file the requests are generated. On a GPU it also counts the answers that equal the CPU's.
"""

import argparse
import random
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import torch
from transformers import AutoModel

from scenehop.editor.case_files import read_cases
from scenehop.editor.ise.editor import IseEditor
from scenehop.editor.ise.reading import Column
from scenehop.editor.loading import SHIPPED
from scenehop.editor.requests.mixture import Mixture
from scenehop.models import pretrained


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("requests", nargs="?", type=Path)
    parser.add_argument("--editor", type=Path, default=SHIPPED)
    args = parser.parse_args()
    generate, rng = Mixture(), random.Random(0)
    cases = read_cases(args.requests) if args.requests else [generate(rng) for _ in range(500)]
    questions = [(case.graph, case.request) for case in cases]

    started = time.perf_counter()
    editor = IseEditor.load(args.editor)
    print(f"loaded in {time.perf_counter() - started:.2f} s on {editor.device}, {torch.get_num_threads()} threads")
    dtype = pretrained.fastest_dtype(editor.device)
    base = AutoModel.from_pretrained(pretrained.fetch(pretrained.MINILM), dtype=dtype).to(editor.device)
    tokens = [
        torch.tensor(editor.reader.read(*each).tokens[None, :, Column.PIECE]).to(editor.device) for each in questions
    ]
    for _ in range(2):  # the first round warms both up
        with torch.inference_mode():
            pairs = [
                (seconds(partial(editor, *question)), seconds(partial(base, ids)))
                for question, ids in zip(questions, tokens, strict=True)
            ]
    ours, theirs = (1000 * median(each) for each in zip(*pairs, strict=True))
    print(f"one edit {ours:.2f} ms; one MiniLM pass in {dtype} {theirs:.2f} ms; {ours / theirs:.2f} times (medians)")
    in_torch = 1000 * median(seconds(partial(editor.batch, [question])) for question in questions)
    print(f"one edit with the batches' decoder, in PyTorch: {in_torch:.2f} ms")

    many = questions * (40 if editor.device.type == "cuda" else 1)
    best = min(seconds(partial(editor.batch, many)) for _ in range(2))
    print(f"a batch of {len(many)}: {len(many) / best:.0f} a second")
    if editor.device.type == "cuda":
        cpu = IseEditor.load(args.editor, torch.device("cpu"), torch.float32).batch(questions)
        for name, answers in {"one by one": [editor(*q) for q in questions], "batch": editor.batch(questions)}.items():
            same = sum(
                (a.graph, a.absent, a.kept) == (b.graph, b.absent, b.kept) for a, b in zip(cpu, answers, strict=True)
            )
            print(f"{name}: {same} of {len(cpu)} answers equal those of the CPU in float32")


if __name__ == "__main__":
    main()
