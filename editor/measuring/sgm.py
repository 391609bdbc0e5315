"""The files of the Scene Graph Modification benchmarks (He et al. 2020): pickled networkx graphs and requests."""

import pickle
from collections import OrderedDict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scenehop.editor.cases import Case, Target
from scenehop.editor.measuring.scores import ATTRIBUTE_EDGE
from scenehop.errors import ScenehopError
from scenehop.graph import Graph, Object, Relation
from scenehop.graph.distance import align
from scenehop.language import lexicon

ENDINGS = ("_src_graph.bin", "_tgt_graph.bin", "_src_text.txt")


class _Fields:
    """Stands in for networkx's classes: it takes an object's fields, and has no code for a pickle to run."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.fields = state


class _GraphUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.startswith("networkx.classes.") and name.endswith(("Graph", "View")):
            return _Fields
        admitted = {
            "builtins.dict": dict,
            "builtins.object": object,
            "collections.OrderedDict": OrderedDict,
            "copyreg._reconstructor": lambda *_: _Fields(),
        }
        if (known := f"{module}.{name}".replace("__builtin__", "builtins").replace("copy_reg", "copyreg")) in admitted:
            return admitted[known]
        raise pickle.UnpicklingError(f"it asks for {module}.{name}, which is no part of a graph")


def sgm_split(path: Path) -> str | None:
    """What the three files of a split begin with, given one of them, that beginning, or a folder with a test split."""
    if path.is_dir():
        return str(path / "test")
    named = [str(path).removesuffix(ending) for ending in ENDINGS if path.name.endswith(ending)]
    return named[0] if named else str(path) if Path(f"{path}{ENDINGS[0]}").exists() else None


def read_sgm(split: str) -> list[Case]:
    sources, targets = (list(_graphs(Path(split + ending))) for ending in ENDINGS[:2])
    try:
        requests = Path(split + ENDINGS[2]).read_text("utf-8-sig").removesuffix("\n").split("\n")
    except UnicodeDecodeError as error:
        raise ScenehopError(f"{split}{ENDINGS[2]} is not UTF-8 text.") from error
    if not len(sources) == len(targets) == len(requests):
        raise ScenehopError(f"{split} has {len(sources)} sources, {len(targets)} targets and {len(requests)} requests.")
    return [
        Case(source, request, (Target(align(target, source)),), kind="sgm", id=str(n))
        for n, (source, request, target) in enumerate(zip(sources, requests, targets, strict=True), 1)
    ]


def _graphs(path: Path) -> Iterator[Graph]:
    with path.open("rb") as file:
        while file.peek(1):
            try:
                yield _graph(_GraphUnpickler(file).load().fields)
            except Exception as error:  # a damaged pickle can raise any error at all
                raise ScenehopError(f"{path} does not hold SGM's graphs: {error}") from error


def _graph(fields: dict[str, Any]) -> Graph:
    """A leaf on an `att` edge is an attribute. Of two leaves it is the one known as such, or else the edge's end."""
    nodes, neighbours = (
        fields[name if name in fields and f"_{name}" not in fields else f"_{name}"] for name in ("node", "adj")
    )
    ids = {node: n for n, node in enumerate(nodes)}
    labels = [str(nodes[node]["feature"]) for node in nodes]
    directed = "_pred" in fields or "pred" in fields
    edges = [
        (ids[a], str(data["feature"]), ids[b])
        for a, row in neighbours.items()
        for b, between in row.items()
        for data in ([between] if "feature" in between else between.values())
        if directed or ids[a] <= ids[b]
    ]
    ends = [end for a, _, b in edges for end in (a, b)]
    owners = {}
    for a, label, b in edges:
        if label == ATTRIBUTE_EDGE and (leaves := [end for end in (b, a) if ends.count(end) == 1]):
            leaf = max(leaves, key=lambda end: labels[end] in lexicon.attributes().main)
            owners[leaf] = a + b - leaf
    objects = [
        Object(n, name, tuple(labels[leaf] for leaf, owner in owners.items() if owner == n))
        for n, name in enumerate(labels)
        if n not in owners
    ]
    return Graph(tuple(objects), tuple(Relation(*edge) for edge in edges if not {edge[0], edge[2]} & owners.keys()))
