"""Finds what reads a condition's requests: its editor or its system. The researcher's own may be in the study."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from scenehop import Gallery, ScenehopError
from scenehop.app.study.design import Condition
from scenehop.editor import loading, programs

SHIPPED = {"ise": loading.SHIPPED, "programs": programs.WEIGHTS / "editor.safetensors"}


class Found(NamedTuple):
    spec: str  # for load_editor or load_system
    weights: Path | None = None
    module: Path | None = None

    @property
    def file(self) -> Path | None:
        """The file whose digest is its version. A built-in system has none."""
        return self.weights or self.module


def find_editor(folder: Path, condition: Condition, gallery: Gallery) -> Found:
    """A condition's editor, or its system if that reads the requests itself."""
    spec = condition.editor or gallery.editor if condition.has_editor else condition.ranked_by
    if condition.has_editor:
        if spec.lower() in SHIPPED:
            return Found(spec.lower(), SHIPPED[spec.lower()])
        if (weights := folder / Path(spec).expanduser()).is_file() and weights.suffix != ".py":
            return Found(str(weights), weights)
    elif condition.needs_embeddings:
        return Found(spec)
    if (home := str(folder.resolve())) not in sys.path:
        sys.path.append(home)
    if module := module_of(spec):
        return Found(spec, module=module)
    key, others = ("editor", "a file of weights") if condition.has_editor else ("system", "a built-in system")
    raise ScenehopError(
        f"The `{key}` of the condition {condition.name!r} is {spec!r}, which is neither {others} nor a "
        f"module:function that can be found from {folder}."
    )


def module_of(spec: str) -> Path | None:
    """The file that a `module:function` would be imported from, if there is one."""
    try:
        found = find_spec(spec.partition(":")[0]) if ":" in spec else None
    except (ImportError, ValueError):
        return None
    return Path(found.origin) if found and found.origin else None
