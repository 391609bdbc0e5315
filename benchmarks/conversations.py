"""How many conversations keep the right picture on screen after every turn.

    python benchmarks/conversations.py [CASES] [--editor ise] [--wrong]

A line of CASES has a `kind`, a few `pictures`, of which "start" is on screen first, and `turns`, each with a `request`
and the `right` picture. A picture is written "boy[smiling] holding teddy_bear[red,small]; dog#1; dog#2; park".

The default, conversations.jsonl, has indirect wording, and follow_ups.jsonl has descriptions with short follow-ups.
Both are model-written, model-labelled and held out: do not train on them, and do not mend what --wrong shows for them,
or their scores no longer stand for new conversations.
"""

import argparse
import json
import re
import tempfile
from collections import defaultdict
from contextlib import suppress
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any

from scenehop import Gallery, Graph, Object, Picture, Relation, ScenehopError, Session
from scenehop.editor.loading import load_editor
from scenehop.gallery.store import write

WORD = re.compile(r"([^\s\[]+)(?:\[([^\]]*)\])?")


def graph_of(picture: str) -> Graph:
    things: dict[str, Object] = {}

    def thing(key: str, listed: str) -> int:
        item = things.get(key, Object(len(things), key.partition("#")[0].replace("_", " ")))
        labels = filter(None, (each.strip().replace("_", " ") for each in listed.split(",")))
        things[key] = Object(item.id, item.name, tuple(dict.fromkeys([*item.attributes, *labels])))
        return item.id

    relations = []
    for first, *rest in filter(None, map(WORD.findall, picture.split(";"))):
        subject = thing(*first)
        if rest:
            predicate = " ".join(word for word, _ in rest[:-1]).replace("_", " ")
            relations.append(Relation(subject, predicate, thing(*rest[-1])))
    return Graph(tuple(things.values()), tuple(relations))


def first_mistake(session: Session, case: dict[str, Any]) -> str | None:
    """The requests up to the first that leaves a wrong picture on screen, the pictures, and how it was read."""

    def shown() -> str:
        return case["pictures"][session.screen.picture.partition("/")[2]]

    for n, turn in enumerate(case["turns"], 1):
        before, right = shown(), case["pictures"][turn["right"]]
        with suppress(ScenehopError):  # a refused request leaves the picture
            session.ask(turn["request"])
        if shown() != right:
            requests = " | ".join(each["request"] for each in case["turns"][:n])
            steps = ", ".join(step.label for last in session.turns[-1:] for step in last.edit.steps)
            wishes = ", ".join(map(str, session.screen.wishes))
            return f"{requests}\n  from {before}\n  want {right}\n  got  {shown()}\n  read {steps}: {wishes}"
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path, nargs="?", default=Path(__file__).with_suffix(".jsonl"))
    parser.add_argument("--editor", default="ise")
    parser.add_argument("--wrong", action="store_true", help="show each wrong conversation")
    args = parser.parse_args()
    cases = [json.loads(line) for line in args.cases.read_text("utf-8").splitlines()]
    editor, marks = load_editor(args.editor), defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        written = ((f"{n}/{key}", each) for n, case in enumerate(cases) for key, each in case["pictures"].items())
        write(Path(folder), (Picture(id, graph_of(each)) for id, each in written), {})
        gallery = Gallery.open(folder)
        for n, case in enumerate(cases):
            session = Session(gallery, f"{n}/start", editor, among=[f"{n}/{key}" for key in case["pictures"]])
            if (mistake := first_mistake(session, case)) and args.wrong:
                print(mistake)
            marks[case["kind"]].append(not mistake)
    for kind, each in [*sorted(marks.items()), ("all", [*chain(*marks.values())])]:
        print(f"{kind:<12}{100 * fmean(each):6.1f}% of {len(each)}")


if __name__ == "__main__":
    main()
