"""Scene graphs, their diff and their edit distance. Knows nothing of pictures or requests."""

from scenehop.cache import place_compiled_code
from scenehop.graph.changes import Diff, diff
from scenehop.graph.model import MAX_OBJECTS, Attribute, Box, Graph, GraphError, Object, Part, Relation

__all__ = ["MAX_OBJECTS", "Attribute", "Box", "Diff", "Graph", "GraphError", "Object", "Part", "Relation", "diff"]

place_compiled_code()  # every module with compiled code imports this package first
