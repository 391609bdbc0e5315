"""Plain text search, which turns are timed beside: SigLIP 2's text model in its fastest precision, and a flat index."""

import multiprocessing
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache

import numpy as np


@contextmanager
def timed_search(pictures: int) -> Iterator[Callable[[list[str]], list[float]]]:
    """Gives a function that times requests. It searches in another process, whose memory is not counted."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        process.submit(_seconds, pictures, ["a wet dog on a mat"]).result()
        yield lambda requests: process.submit(_seconds, pictures, requests).result()


def _seconds(pictures: int, requests: list[str]) -> list[float]:
    search, seconds = _search(pictures), []
    for text in requests:
        start = time.perf_counter()
        search(text)
        seconds.append(time.perf_counter() - start)
    return seconds


@cache
def _search(pictures: int) -> Callable[[str], None]:
    """The index holds random vectors, as no others would change its speed."""
    import torch
    from transformers import AutoTokenizer, SiglipTextModel

    from scenehop.models.pretrained import SIGLIP, fastest_dtype, fetch
    from scenehop.models.siglip import pretrained
    from scenehop.retrieval.indexes import faiss

    tokenizer = AutoTokenizer.from_pretrained(fetch(SIGLIP))
    tower = pretrained(SiglipTextModel, SIGLIP, dtype=fastest_dtype(torch.device("cpu")))
    index = faiss.IndexFlatIP(tower.config.hidden_size)
    index.add(np.resize(np.random.default_rng(0).random((1000, index.d), np.float32), (pictures, index.d)))

    @torch.inference_mode()
    def search(text: str) -> None:
        tokens = tokenizer([text.lower()], padding="max_length", truncation=True, max_length=64, return_tensors="pt")
        index.search(tower(tokens.input_ids).pooler_output.float().numpy(), 10)

    return search
