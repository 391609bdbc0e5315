"""Makes the derived files of assets/photos: `python -m scenehop.scenes.photos.build [FACTUAL.csv]`."""

import csv
import re
import sys
from collections import Counter
from pathlib import Path

from scenehop.language import lexicon
from scenehop.models import texts
from scenehop.scenes.photos import relations, vocabulary

_CREDIT = "Counted by build.py in FACTUAL's training set (Li et al. 2023)."


def embed() -> None:
    names = vocabulary.names()
    wordings = {name: names[name].wording if name in names else name for name in [*vocabulary.columns(), "thing"]}
    vectors = dict(zip(wordings, texts.embed_phrases(list(wordings.values()), texts.TEMPLATES), strict=True))
    for topic, question in vocabulary.questions().items():
        answers = texts.embed_phrases(list(question.answers.values()), question.templates)
        vectors |= {f"{topic}:{answer}": vector for answer, vector in zip(question.answers, answers, strict=True)}
    texts.ship(vectors)


def count(factual: Path) -> None:
    """How often people speak of each name, and of each relation that the parser can see."""
    mentions, triples = Counter[str](), Counter[tuple[str, ...]]()
    with factual.open(encoding="utf-8-sig", newline="") as file:
        facts = [fact for row in csv.DictReader(file) for fact in re.findall(r"\( (.*?) \)", row["scene_graph"])]
    for fact in facts:
        subject, predicate, other = [*fact.split(" , "), "is", ""][:3]
        ends = [lexicon.names().canonical(end.partition(":")[0]) for end in (subject, other)[: 1 + (predicate != "is")]]
        mentions.update(set(ends))
        known = [sense for sense in lexicon.predicates().senses(predicate) if sense in relations.SHAPES]
        if known and len(ends) == 2 and all(end in vocabulary.columns() for end in ends):
            triples[ends[0], known[0], ends[1]] += 1
    _write("mentions.tsv", [(name, mentions[name]) for name in vocabulary.names() if mentions[name]])
    _write("relations.tsv", [(*triple, times) for triple, times in sorted(triples.items())])


def _write(file: str, rows: list[tuple[object, ...]]) -> None:
    lines = [f"# {_CREDIT}", *("\t".join(map(str, row)) for row in rows)]
    (vocabulary.FOLDER / file).write_text("\n".join(lines) + "\n", "utf-8")


if __name__ == "__main__":
    embed()
    if sys.argv[1:]:
        count(Path(sys.argv[1]))
