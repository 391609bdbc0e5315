"""Scenehop finds "a picture like this one, but…". Public names load on first use, so importing costs nothing."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scenehop.conversation.session import Session
    from scenehop.conversation.turn import Turn
    from scenehop.editor.edit import Edit
    from scenehop.errors import ScenehopError
    from scenehop.gallery import Gallery
    from scenehop.gallery.store import Picture
    from scenehop.graph import Attribute, Diff, Graph, Object, Relation, diff
    from scenehop.graph.distance import distance, distances
    from scenehop.retrieval.search import Hit
    from scenehop.wish import Wish

__version__ = "0.3.0"
__all__ = [
    "Attribute", "Diff", "Edit", "Gallery", "Graph", "Hit", "Object", "Picture", "Relation", "ScenehopError", "Session",
    "Turn", "Wish", "diff", "distance", "distances",
]  # fmt: skip

_HOMES = {
    "editor.edit": ["Edit"],
    "errors": ["ScenehopError"],
    "gallery": ["Gallery"],
    "graph": ["Attribute", "Diff", "Graph", "Object", "Relation", "diff"],
    "graph.distance": ["distance", "distances"],
    "wish": ["Wish"],
    "retrieval.search": ["Hit"],
    "gallery.store": ["Picture"],
    "conversation.session": ["Session"],
    "conversation.turn": ["Turn"],
}

# In a checkout app/, assets/, editor/ and retrieval/ stand beside this folder; in a wheel they stand inside it.
_here = Path(__file__).parent
if not (_here / "retrieval").is_dir():
    __path__.append(str(_here.parent))


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            globals()[name] = value = getattr(import_module(f"scenehop.{home}"), name)
            return value
    raise AttributeError(f"module 'scenehop' has no attribute {name!r}")
