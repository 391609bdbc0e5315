"""What the tables are derived from: WordNet, SCOWL's word lists, and anchors.tsv."""

import io
import warnings
from functools import cache
from pathlib import Path
from typing import Any

import nltk
from nltk.corpus.reader.wordnet import Lemma, Synset, WordNetCorpusReader

from scenehop.assets import read_table
from scenehop.language.tables import VOCABULARY, listed

WORDNET = Path("/usr/share/wordnet")
WORD_LISTS = [Path(f"/usr/share/dict/{country}-english-large") for country in ("american", "british")]

# WordNet's topics ("lexicographer files"), in the order of their numbers. Those of verbs follow, up to number 44.
_TOPICS = (
    "adjective pertainym adverb top act animal artifact attribute body cognition communication event feeling food "
    "group location motive object person phenomenon plant possession process quantity relation shape state "
    "substance time"
)


class _Reader(WordNetCorpusReader):
    """Reads Debian's WordNet, which lacks the list of topics and the index that maps other versions."""

    def open(self, file: str) -> Any:
        if file != "lexnames":
            return super().open(file)
        topics = [*_TOPICS.split(), *["verb"] * 16]
        return io.StringIO("".join(f"{number} {topic} 0\n" for number, topic in enumerate(topics)))

    def map_wn(self, version: str = "wordnet") -> None:
        return None


@cache
def wordnet() -> WordNetCorpusReader:
    nltk.data.path.append(str(WORDNET))  # NLTK reads only from the folders in this list
    with warnings.catch_warnings(action="ignore"):  # that there is no multilingual data
        return _Reader(str(WORDNET), None)


@cache
def dictionary() -> frozenset[str]:
    """SCOWL's words, with the capitals of proper nouns."""
    return frozenset(word for path in WORD_LISTS for word in path.read_text("utf-8").split())


def is_english(word: str) -> bool:
    """Whether the dictionary has a word, with or without a capital."""
    return word in dictionary() or word.title() in dictionary()


def anchors(table: str) -> dict[str, list[Synset]]:
    """The synsets that the common words of a table stand for."""
    rows = ([*row, ""][1:3] for row in read_table(VOCABULARY / "anchors.tsv") if row[0] == table)
    return {word: [*map(wordnet().synset, listed(synsets))] for word, synsets in rows}


def spelled(lemma: Lemma) -> str:
    """A lemma as the tables write it: in lower case, with spaces for hyphens."""
    return str(lemma.name()).lower().replace("_", " ").replace("-", " ")


@cache
def senses(word: str, part_of_speech: str) -> dict[Synset, int]:
    """A word's senses in WordNet's order, each with its count in SemCor. People and places by name are left out."""
    forms = dict.fromkeys([word.replace(" ", "_"), word.replace(" ", "-")])
    lemmas = (lemma for form in forms for lemma in wordnet().lemmas(form, part_of_speech))
    return {lemma.synset(): lemma.count() for lemma in lemmas if not lemma.synset().instance_hypernyms()}


def commonest(word: str) -> int:
    """The count in SemCor of a word's commonest sense, as a noun, a verb or an adjective."""
    return max((count for each in "nva" for count in senses(word, each).values()), default=0)


@cache
def lineage(synset: Synset) -> frozenset[Synset]:
    """A synset, and all that it is a kind of."""
    return frozenset([synset]).union(*map(lineage, synset.hypernyms()))
