import random
from pathlib import Path

import pytest
import torch
from transformers import BertConfig, BertModel

from scenehop.editor.loading import load_editor
from scenehop.editor.requests.mixture import Mixture
from scenehop.models import pretrained


@pytest.fixture(scope="session")
def ise():
    return load_editor("ise")


@pytest.fixture(scope="session")
def generated():
    mixture, rng = Mixture(), random.Random(1)
    return [mixture(rng) for _ in range(800)]


@pytest.fixture(scope="session")
def tiny_base(tmp_path_factory) -> Path:
    """A random BERT with MiniLM's tokenizer, small enough to train in a test."""
    folder = tmp_path_factory.mktemp("base")
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    BertModel(BertConfig(**shape, initializer_range=0.2)).save_pretrained(folder)
    (folder / "tokenizer.json").write_bytes((pretrained.fetch(pretrained.MINILM) / "tokenizer.json").read_bytes())
    return folder
