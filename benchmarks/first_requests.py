"""How many first requests to `sketches` get a picture of everything they name.

    python benchmarks/first_requests.py [--list NAME] [--gallery-only] [--misses]

The requests and what they name are model-written, in first_requests.txt. "Held" counts those that some scene of the
gallery holds; "first hit" those whose first hit does, through the editor and the search. Both are judged from the
list's own reading of the request, not from the editor's.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterable
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parents[1]))

import scenehop
from scenehop.graph import Graph, Object
from scenehop.language import lexicon
from scenehop.scenes import sketches

Thing = tuple[str, ...]  # attributes, then the name


class Request(NamedTuple):
    text: str
    things: list[Thing]
    relations: list[tuple[int, str, int]]


def read(path: Path) -> dict[str, list[Request]]:
    lists: dict[str, list[Request]] = {}
    for line in path.read_text("utf-8").splitlines():
        if line.startswith("["):
            requests = lists[line.strip("[]")] = []
        elif line and not line.startswith("#"):
            text, _, named = line.partition(" | ")
            clauses = [clause.split(">") for clause in named.split("; ")]
            things = list(dict.fromkeys(end for clause in clauses for end in clause[::2]))
            relations = [(things.index(each[0]), each[1], things.index(each[2])) for each in clauses if each[1:]]
            requests.append(Request(text, [tuple(each.split("/")) for each in things], relations))
    return lists


def fits(item: Object, thing: Thing) -> bool:
    return lexicon.names().is_a(item.name, thing[-1]) and all(
        any(lexicon.attributes().is_a(label, wanted) for label in item.attributes) for wanted in thing[:-1]
    )


def holds(graph: Graph, request: Request) -> bool:
    """Each thing is a different object, and each relation stands between the right two."""
    for chosen in permutations(graph.objects, len(request.things)):
        if all(map(fits, chosen, request.things)) and all(
            any(
                (each.subject, each.object) == (chosen[subject].id, chosen[target].id)
                and lexicon.predicates().is_a(each.predicate, predicate)
                for each in graph.relations
            )
            for subject, predicate, target in request.relations
        ):
            return True
    return False


def held(graphs: Iterable[Graph], requests: list[Request]) -> set[str]:
    scenes = list(graphs)
    having = defaultdict(set)
    for n, graph in enumerate(scenes):
        for item in graph.objects:
            having[item.name].add(n)

    def candidates(thing: Thing) -> set[int]:
        return set().union(*(found for name, found in having.items() if lexicon.names().is_a(name, thing[-1])))

    return {
        request.text
        for request in requests
        if any(holds(scenes[n], request) for n in set.intersection(*map(candidates, request.things)))
    }


def answered(requests: list[Request]) -> set[str]:
    gallery = scenehop.Gallery.open("sketches")
    hits = ((request, scenehop.Session(gallery).ask(request.text, k=1).hit) for request in requests)
    return {request.text for request, hit in hits if hit and holds(hit.graph, request)}


def main() -> None:
    lists = read(Path(__file__).with_suffix(".txt"))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--list", choices=lists, help="only this list of requests")
    parser.add_argument("--gallery-only", action="store_true", help="leave out the editor and the search")
    parser.add_argument("--misses", action="store_true", help="print the requests that fail")
    args = parser.parse_args()
    lists = {args.list: lists[args.list]} if args.list else lists
    everything = [request for requests in lists.values() for request in requests]
    measures = {"held": held((graph for _, graph in sketches.scenes()), everything)}
    if not args.gallery_only:
        measures["first hit"] = answered(everything)
    for name, requests in lists.items():
        for measure, passed in measures.items():
            misses = [request.text for request in requests if request.text not in passed]
            share = 1 - len(misses) / len(requests)
            print(f"{name}, {measure}: {len(requests) - len(misses)} of {len(requests)} ({share:.0%})")
            if args.misses:
                print("".join(f"    {text}\n" for text in misses), end="")


if __name__ == "__main__":
    main()
