"""Writes each derived table. The order matters: the later ones are made from the earlier."""

from collections import defaultdict
from collections.abc import Iterable

from scenehop.language.derive import attributes, forms, names
from scenehop.language.derive.sources import WORD_LISTS, WORDNET
from scenehop.language.tables import DERIVED

_WORDNET = "WordNet 3.0, copyright 2006 by Princeton University (see WORDNET-LICENSE)"
_MEANINGS = f'From {_WORDNET}. Columns: broader words, or "=" and a synonym; words.'


def main() -> None:
    if missing := [str(path) for path in (WORDNET / "data.noun", *WORD_LISTS) if not path.exists()]:
        raise SystemExit(f"Missing {', '.join(missing)}. Install wordnet-base, wamerican-large and wbritish-large.")
    _write("names.tsv", _MEANINGS, _grouped(names.rare_names()))
    for name in ("attributes", "relations"):
        _write(f"{name}.tsv", _MEANINGS, _grouped(attributes.rare_words(name)))
    _write(
        "noun-attributes.tsv", f"From {_WORDNET}. Columns: attribute; nouns.", _grouped(attributes.noun_attributes())
    )
    about = f"From the inflect package and {_WORDNET}. Columns: noun; plurals, the usual one first."
    _write("plurals.tsv", about, _rows(forms.plurals()))
    about = "The words of SCOWL (Kevin Atkinson) that are one slip from a common word."
    _write("real-words.txt", about, [" ".join(forms.real_words())])


def _grouped(meanings: dict[str, str]) -> list[str]:
    """One row for each meaning, with the words that have it."""
    words = defaultdict(list)
    for word in sorted(meanings):
        words[meanings[word]].append(word)
    return _rows(words)


def _rows(lists: dict[str, list[str]]) -> list[str]:
    return [f"{key}\t{', '.join(lists[key])}" for key in sorted(lists)]


def _write(name: str, about: str, rows: Iterable[str]) -> None:
    lines = [f"# {about}", f"# Written by `python -m {__package__}`.", *rows]
    (DERIVED / name).write_text("\n".join(lines) + "\n", "utf-8")


if __name__ == "__main__":
    main()
