"""Finds a condition's editor, looking for the researcher's own in the study's folder."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from scenehop import Gallery, ScenehopError
from scenehop.app.study.design import Condition
from scenehop.editor import loading, programs

SHIPPED = {"ise": loading.SHIPPED, "programs": programs.WEIGHTS / "editor.safetensors"}


class Found(NamedTuple):
    spec: str  # for load_editor
    file: Path  # the weights or the module, whose digest is the editor's version
    is_module: bool = False


def is_shipped(condition: Condition) -> bool:
    return condition.editor is None or condition.editor.lower() in SHIPPED


def find_editor(folder: Path, condition: Condition, gallery: Gallery) -> Found:
    spec = condition.editor or gallery.editor
    if is_shipped(condition):
        return Found(spec.lower(), SHIPPED[spec.lower()])
    if (weights := folder / Path(spec).expanduser()).is_file() and weights.suffix != ".py":
        return Found(str(weights), weights)
    if (home := str(folder.resolve())) not in sys.path:
        sys.path.append(home)
    try:
        module = find_spec(spec.partition(":")[0]) if ":" in spec else None
    except (ImportError, ValueError):
        module = None
    if not module or not module.origin:
        raise ScenehopError(
            f"The `editor` of the condition {condition.name!r} is {spec!r}, which is neither a file of weights nor a "
            f"module:function that can be found from {folder}."
        )
    return Found(spec, Path(module.origin), is_module=True)
