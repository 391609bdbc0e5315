"""`--embed-model`, with a tiny CLIP of random weights in a folder."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from shades import put
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import CLIPConfig, CLIPModel, PreTrainedTokenizerFast

from scenehop import Edit, Gallery, Graph, Object, ScenehopError, Session
from scenehop.models import embedders
from scenehop.scenes.photos import parse_upload

WIDTH = 24


def save_clip(folder, seed):
    torch.manual_seed(seed)
    small = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    text = small | {"vocab_size": 8, "bos_token_id": 0, "eos_token_id": 2, "pad_token_id": 0}
    config = CLIPConfig(
        text_config=text, vision_config=small | {"image_size": 8, "patch_size": 4}, projection_dim=WIDTH
    )
    CLIPModel(config).save_pretrained(folder)
    words = Tokenizer(models.WordLevel({"[PAD]": 0, "[UNK]": 1, "a": 3, "dog": 4, "cat": 5}, "[UNK]"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    PreTrainedTokenizerFast(tokenizer_object=words, pad_token="[PAD]").save_pretrained(folder)
    sizes = {"image_processor_type": "CLIPImageProcessor", "size": 8, "crop_size": 8}
    Path(folder, "preprocessor_config.json").write_text(json.dumps(sizes))


@pytest.fixture
def clip(tmp_path):
    save_clip(tmp_path / "clip", 0)
    return embedders.embedder(str(tmp_path / "clip"))


@pytest.fixture(params=["photos", "labels.jsonl --images photos"])
def index(request, photos, tmp_path):
    """The command that indexes the folder, or graphs of its pictures, of which the first call adds one."""

    def command():
        lines = [{"id": path.name, "objects": [{"id": 0, "name": "dog"}]} for path in photos.glob("*.png")]
        (tmp_path / "labels.jsonl").write_text("\n".join(map(json.dumps, lines)))
        return f"index {request.param} --out x.gallery"

    return command


def test_a_gallery_remembers_its_model_for_new_pictures_and_uploads(scenehop, photos, clip, index):
    scenehop(f"{index()} --embed-model clip")
    put(photos / "new.png", 99)
    scenehop(index())
    gallery, expected = Gallery.open("x.gallery"), clip.images([Image.open(photos / "new.png")])[0]
    assert gallery.looks.shape[1] == WIDTH and embedders.embedder_of(gallery.about) is clip
    assert gallery.arrays.keys() <= {"pixels"}
    assert np.allclose(gallery.record("new.png").look, expected, atol=1e-5)
    assert np.allclose(parse_upload((photos / "new.png").read_bytes(), gallery).look, expected, atol=1e-5)


def test_words_are_searched_through_the_gallerys_own_model(scenehop, photos, clip, index, monkeypatch):
    put(photos / "other.png", 99)
    scenehop(f"{index()} --embed-model clip")
    asked, embed = [], clip.texts
    monkeypatch.setattr(clip, "texts", lambda texts: asked.extend(texts) or embed(texts))
    edit = Edit(Graph((Object(0, "zeppelin"),)), words="a zeppelin")
    assert Session(Gallery.open("x.gallery"), "a.png", lambda *_: edit).ask("a zeppelin").hits
    assert any("zeppelin" in text for text in asked)


def test_two_models_never_share_a_gallery(scenehop, clip, index):
    save_clip("other", 1)
    scenehop(f"{index()} --embed-model clip")
    old = Gallery.open("x.gallery")
    assert "other is another model" in scenehop(f"{index()} --embed-model other", 1) and not old.is_stale()
    scenehop(f"{index()} --embed-model other --replace")
    assert not np.allclose(Gallery.open("x.gallery").looks, old.looks)


def test_a_model_that_was_trained_further_in_its_folder_is_noticed(scenehop, clip, index):
    scenehop(f"{index()} --embed-model clip")
    save_clip("clip", 1)
    embedders._loaded.cache_clear()
    with pytest.raises(ScenehopError, match="no longer the model"):
        embedders.embedder_of(Gallery.open("x.gallery").about)


def test_a_model_that_brings_its_own_code_is_refused_and_not_run(tmp_path):
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    with pytest.raises(ScenehopError, match="could not be loaded"):
        embedders.embedder(str(tmp_path))
    assert not (tmp_path / "ran").exists()
