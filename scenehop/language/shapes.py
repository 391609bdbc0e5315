"""The labels of the shapes world, which its scenes and its editor share."""

import tomllib

from scenehop.assets import ASSETS

FOLDER = ASSETS / "shapes"
WORLD = tomllib.loads((FOLDER / "world.toml").read_text(encoding="utf-8"))
LABELS: dict[str, list[str]] = WORLD["labels"]
KIND = {label: kind for kind, labels in LABELS.items() for label in labels}
PREDICATES = {"left": "left of", "front": "in front of"}  # a graph states these; their converses follow
