"""Anyone's image-text model, such as a CLIP, in place of SigLIP 2. Only its weights are loaded, never its code."""

import threading
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from scenehop.errors import ScenehopError
from scenehop.models.pretrained import best_device

if TYPE_CHECKING:
    import torch

_PROBE = "a photo of a dog on a beach"  # its embedding tells one model from another
_PROBED = 32  # numbers of it that a gallery keeps
_SAME = 0.98  # the least cosine between two machines' embeddings of one text
_LONGEST = 512  # tokens
_loading = threading.Lock()


class Embedder:
    def __init__(self, name: str, device: "torch.device") -> None:
        from transformers import AutoImageProcessor, AutoModel, AutoTokenizer
        from transformers.utils import logging

        logging.disable_progress_bar()
        verbosity = logging.get_verbosity()
        logging.set_verbosity_error()
        self.name, self._device = name, device
        try:
            if name.startswith((".", "~", "/")) and not Path(name).is_dir():
                raise ValueError("there is no such folder")
            # Left to itself, a model's configuration could name an attention kernel to download and run.
            no_code: dict[str, Any] = {"trust_remote_code": False, "attn_implementation": "eager"}
            model, report = AutoModel.from_pretrained(name, output_loading_info=True, **no_code)
            if not (hasattr(model, "get_image_features") and hasattr(model, "get_text_features")):
                raise ValueError(f"a {type(model).__name__} does not embed both pictures and texts")
            if missing := report["missing_keys"]:
                raise ValueError(f"its weights lack {min(missing)}")
            self._tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            self._processor = AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
        except Exception as error:  # transformers and the hub client raise many kinds
            cause = str(error).strip().partition("\n")[0]
            raise ScenehopError(f"The embedding model {name} could not be loaded: {cause}") from error
        finally:
            logging.set_verbosity(verbosity)
        self._model = model.to(device).float().eval().requires_grad_(False)
        self._tokens = min(getattr(model.config.get_text_config(), "max_position_embeddings", _LONGEST), _LONGEST)
        self._is_siglip = model.config.model_type.startswith("siglip")
        self._tokenizing = threading.Lock()  # a tokenizer keeps its padding as state
        probe = self.texts([_PROBE])[0]
        self.width = len(probe)
        self.about = {"embedding": name, "embedding_probe": [round(each, 4) for each in probe[:_PROBED].tolist()]}

    def texts(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Unit embeddings, [texts, width]."""
        # SigLIP reads its last position, and was trained on lower case.
        texts, padding = ([text.lower() for text in texts], "max_length") if self._is_siglip else (texts, "longest")
        with self._tokenizing:
            tokens = self._tokenizer(
                list(texts), padding=padding, truncation=True, max_length=self._tokens, return_tensors="pt"
            )
        tokens = {"input_ids": tokens["input_ids"]} if self._is_siglip else tokens
        return _unit(self._model.get_text_features(**{key: each.to(self._device) for key, each in tokens.items()}))

    def images(self, images: Sequence[Image.Image]) -> NDArray[np.float32]:
        """Unit embeddings, [images, width]."""
        pixels = self._processor(images=[image.convert("RGB") for image in images], return_tensors="pt")
        return _unit(self._model.get_image_features(**pixels.to(self._device)))

    def made(self, about: Mapping[str, Any]) -> bool:
        """Whether a gallery's embeddings are this model's, wherever the model lay then."""
        ours, theirs = np.array(self.about["embedding_probe"]), np.array(about.get("embedding_probe", []))
        if ours.shape != theirs.shape:
            return "embedding_probe" not in about and about.get("embedding") == self.name
        return bool(ours @ theirs >= _SAME * np.linalg.norm(ours) * np.linalg.norm(theirs))


def embedder(name: str) -> Embedder:
    """The model with this name on the Hugging Face Hub, or in this folder. It loads once."""
    folder = Path(name).expanduser()
    with _loading:
        return _loaded(str(folder.resolve()) if folder.is_dir() else name, best_device())


def embedder_of(about: Mapping[str, Any]) -> Embedder | None:
    """The model that a gallery was embedded by, or None for SigLIP 2."""
    if not about.get("embedding"):
        return None
    if not (model := embedder(about["embedding"])).made(about):
        raise ScenehopError(
            f"{model.name} is no longer the model that this gallery was embedded by. Put that model back, or index "
            "again with --embed-model and --replace."
        )
    return model


def embedder_for(gallery: Path, about: Mapping[str, Any], name: str | None) -> Embedder | None:
    """The model for more pictures of a gallery that has embeddings. The one that the user names must be the same."""
    if name is None:
        return embedder_of(about)
    if not (model := embedder(name)).made(about):
        raise ScenehopError(
            f"The gallery {gallery} was embedded by {about.get('embedding', 'the built-in SigLIP 2')}, and {name} is "
            "another model. Nothing was changed. Choose another place with --out, or give --replace to embed it anew."
        )
    return model


@cache
def _loaded(name: str, device: "torch.device") -> Embedder:
    return Embedder(name, device)


def _unit(features: Any) -> NDArray[np.float32]:
    vectors = getattr(features, "pooler_output", features).float().cpu().numpy()
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
