"""Short ways to write graphs in tests."""

from dataclasses import replace

from hypothesis import strategies as st

from scenehop import Edit, Graph, Object, Relation

LETTERS = st.sampled_from("abc")


def scene(*things, relations=()):
    """scene("boy", "racket/red", relations=[(0, "holding", 1)])"""
    parts = (thing.split("/") for thing in things)
    objects = tuple(Object(id, name, tuple(attributes)) for id, (name, *attributes) in enumerate(parts))
    return Graph(objects, tuple(Relation(*each) for each in relations))


@st.composite
def graphs(draw, most=5, labels=LETTERS, loops=True):
    ids = draw(st.lists(st.integers(-3, 9), unique=True, max_size=most))
    objects = tuple(Object(id, draw(labels), tuple(draw(st.lists(labels, max_size=3)))) for id in ids)
    ends = st.sampled_from(ids or [0])
    relations = draw(st.lists(st.builds(Relation, ends, labels, ends), max_size=2 * len(ids)))
    return Graph(objects, tuple(each for each in relations if loops or each.subject != each.object))


def scripted(graph, request):
    """An editor with no network: "+dog/black, -cat, boy>girl, dog=big, !car, keep dog, boy holding racket # words"."""
    objects, relations, absent, kept = list(graph.objects), list(graph.relations), [], []

    def find(name):
        return next(item for item in objects if item.name == name)

    def change(item, **fields):
        objects[objects.index(item)] = replace(item, **fields)

    for step in request.partition("#")[0].strip().split(", "):
        if step[0] == "+":
            name, *attributes = step[1:].split("/")
            objects.append(
                Object(max([-1, *(item.id for item in (*objects, *graph.objects))]) + 1, name, (*attributes,))
            )
        elif step[0] == "-":
            name, *attributes = step[1:].split("/")
            objects = [item for item in objects if item.name != name or not {*attributes} <= {*item.attributes}]
        elif step[0] == "!":
            absent.append(step[1:])
        elif step.startswith("keep "):
            kept.append(Object(find(step[5:]).id, step[5:]))
        elif ">" in step:
            change(find(step.split(">")[0]), name=step.split(">")[1])
        elif "=" in step:
            name, label = step.split("=")
            change(find(name), attributes=(label,) if label else ())
        elif step.count(" ") >= 2:
            subject, *predicate, far = step.split()
            relations = [each for each in relations if {each.subject, each.object} != {find(subject).id, find(far).id}]
            relations.append(Relation(find(subject).id, " ".join(predicate), find(far).id))
    ids = {item.id for item in objects}
    return Edit(Graph(objects, [r for r in relations if {r.subject, r.object} <= ids]), tuple(absent), tuple(kept))


def saying(script, **fields):
    """A scripted editor that always makes one edit, with more of an Edit's fields."""
    return lambda graph, _: replace(scripted(graph, script), **fields)
