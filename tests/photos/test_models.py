"""The fast paths against transformers' own, on tiny models with random weights."""

import copy

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

from scenehop.models import siglip
from scenehop.models.byte_layers import ByteLinear, has_byte_products
from scenehop.models.pretrained import fastest_dtype
from scenehop.models.siglip import Vision
from scenehop.models.siglip_text import TextTower
from scenehop.scenes.photos import detector, parser, vocabulary
from scenehop.scenes.photos.detector import Detector

CPU, CUDA = torch.device("cpu"), torch.device("cuda")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
needs_avx2 = pytest.mark.skipif(not has_byte_products(CPU), reason="needs a CPU with AVX2")


def noise(width, height, seed=0):
    coarse = np.random.default_rng(seed).integers(0, 256, (6, 6, 3), np.uint8)
    return Image.fromarray(coarse).resize((width, height))


@pytest.fixture(scope="module")
def tower():
    torch.manual_seed(0)
    config = transformers.SiglipVisionConfig(hidden_size=vocabulary.width(), intermediate_size=32, num_hidden_layers=1)
    return transformers.SiglipVisionModel(config).eval()


@pytest.fixture(scope="module")
def detr():
    torch.manual_seed(0)
    backbone = transformers.ResNetConfig(
        embedding_size=8, hidden_sizes=[16] * 4, depths=[1] * 4, out_features=["stage4"]
    )
    layers = {"encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16}
    config = transformers.DetrConfig(
        backbone_config=backbone, d_model=32, num_queries=5, id2label={0: "person", 1: "dog"}, init_std=0.2, **layers
    )
    model = transformers.DetrForObjectDetection(config).eval()
    for name, statistic in model.model.backbone.named_buffers():
        statistic.uniform_(0.5, 1.5) if name.endswith(("weight", "var")) else statistic.normal_(0, 0.1)
    model.class_labels_classifier.bias.data[0] = 20  # so that there are people to look at closely
    return model


def test_pooling_a_region_equals_the_head_on_only_its_patches(tower):
    image, own = noise(224, 224), getattr(tower, "vision_model", tower)
    vision = Vision(copy.deepcopy(tower), CPU, torch.float32)
    with torch.no_grad():
        output = tower(torch.from_numpy(np.array(image)).permute(2, 0, 1)[None] / 127.5 - 1)
        region = own.head(output.last_hidden_state[:, 20:50])
    patches, mask = vision.see([image])[0], torch.zeros(1, 196)
    mask[0, 20:50] = 1
    assert torch.cosine_similarity(vision.look(patches)[None], output.pooler_output) > 0.99999
    assert torch.cosine_similarity(vision.pool(patches, mask), region) > 0.99999


def test_the_folded_detector_equals_the_plain_one(detr):
    image = noise(640, 480)
    pixels = (torch.from_numpy(np.array(image)) / 255 - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor(
        [0.229, 0.224, 0.225]
    )
    with torch.no_grad():
        boxes = detr(pixels.permute(2, 0, 1)[None]).pred_boxes[0]
    found = Detector(copy.deepcopy(detr), CPU, torch.float32).detect([noise(300, 400, 1), image])[1]
    assert np.allclose(found.boxes[:, 2:], (boxes[:, :2] + boxes[:, 2:] / 2).clamp(0, 1), atol=1e-4)


def parsed(monkeypatch, tower, detr, images, device=CPU, dtype=torch.float32):
    vision, model = Vision(copy.deepcopy(tower), device, dtype), Detector(copy.deepcopy(detr), device, dtype)
    monkeypatch.setattr(siglip, "vision", lambda: vision)
    monkeypatch.setattr(detector, "detector", lambda: model)
    return parser.parse(images, refined=True)


def test_any_shape_parses_the_same_alone_as_in_a_batch(monkeypatch, tower, detr):
    images = [noise(1, 1), noise(3000, 40, 1), noise(300, 400, 2)]
    together, alone = parsed(monkeypatch, tower, detr, images), parsed(monkeypatch, tower, detr, images[2:])
    assert np.allclose(together[2].look, alone[0].look, atol=1e-4)
    assert [item.name for item in together[2].graph.objects] == [item.name for item in alone[0].graph.objects] != []
    for picture in together:
        assert picture.graph.from_dict(picture.graph.to_dict()) == picture.graph
        assert np.linalg.norm(picture.look) == pytest.approx(1, abs=1e-4)
        assert ((picture.presence >= 0) & (picture.presence <= 1)).all()


@needs_gpu
@pytest.mark.parametrize("fastest", [False, True])
def test_cuda_parses_as_the_cpu_does(monkeypatch, tower, detr, fastest):
    images, dtype = [noise(400, 300), noise(300, 400, 1)], fastest_dtype(CUDA) if fastest else torch.float32
    on_cpu, on_gpu = parsed(monkeypatch, tower, detr, images), parsed(monkeypatch, tower, detr, images, CUDA, dtype)
    for ours, theirs in zip(on_cpu, on_gpu, strict=True):
        assert ours.look @ theirs.look > 0.98
        assert np.abs(ours.presence - theirs.presence).mean() < 0.01
    boxes = [Detector(copy.deepcopy(detr), *on).detect(images)[0].boxes for on in ((CPU, torch.float32), (CUDA, dtype))]
    assert np.allclose(*boxes, atol=0.05)


@pytest.mark.parametrize(
    ("device", "dtype"),
    [
        (CPU, torch.float32),
        (CPU, fastest_dtype(CPU)),
        pytest.param(CPU, torch.int8, marks=needs_avx2),
        pytest.param(CUDA, torch.float32, marks=needs_gpu),
        pytest.param(CUDA, torch.bfloat16, marks=needs_gpu),
    ],
)
def test_texts_are_embedded_as_the_plain_tower_does(device, dtype):
    from tokenizers import Tokenizer, models

    torch.manual_seed(0)
    sizes = {"hidden_size": 128, "num_attention_heads": 2, "intermediate_size": 16, "max_position_embeddings": 8}
    model = transformers.SiglipTextModel(transformers.SiglipTextConfig(vocab_size=3, num_hidden_layers=2, **sizes))
    with torch.no_grad():
        for each in model.eval().parameters():
            each += 0.05 * torch.randn_like(each)  # or the biases and the norms would do nothing
        plain = model(torch.tensor([[1], [0]]) * torch.eye(8, dtype=torch.long)[0]).pooler_output
    weights, words = getattr(model, "text_model", model).state_dict(), models.WordLevel({"?": 0, "dog": 1}, "?")
    tower = TextTower(weights, Tokenizer(words), device, dtype)
    ours = tower.embed(["Dog", "cat"])
    assert (torch.cosine_similarity(ours, plain) > (0.99999 if dtype == torch.float32 else 0.999)).all()
    assert ours[0] @ ours[1] < 0.999
    assert dtype != torch.int8 or torch.equal(ours[1:], tower.embed(["cat"]))


@needs_avx2
def test_in_bytes_one_tokens_large_numbers_cost_the_others_no_precision():
    torch.manual_seed(0)
    weight, bias, x = torch.randn(32, 128), torch.randn(32), torch.randn(6, 128)
    x[0] *= 1000
    x[1], x[2], x[3] = x[1].abs(), -x[2].abs(), 0
    exact = x @ weight.T + bias
    assert ((ByteLinear(weight, bias)(x) - exact).norm(dim=1) < 0.02 * exact.norm(dim=1)).all()


@needs_avx2
@pytest.mark.parametrize("pattern", [(1, 1), (-1, -1), (1, -1), (1, 0), (0, 1, 1, 0), (1, 0, 1, 0)])
def test_in_bytes_the_largest_products_do_not_overflow(pattern):
    weight, x = torch.tensor(pattern * (128 // len(pattern))).float().repeat(32, 1), torch.ones(64, 128)
    assert torch.allclose(ByteLinear(weight, torch.zeros(32))(x), x @ weight.T, rtol=0.02, atol=0.01)
