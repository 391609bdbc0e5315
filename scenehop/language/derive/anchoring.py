"""Ties the common names to WordNet: which synset each one stands for, and which synsets lie under them."""

from functools import cache

from nltk.corpus.reader.wordnet import Synset

from scenehop.language.derive.sources import anchors, lineage, senses, spelled
from scenehop.language.tables import table

VISIBLE = {"animal", "artifact", "body", "food", "object", "person", "plant", "substance"}  # WordNet's topics
_INSULTS = {"ethnic_slur.n.01", "disparagement.n.01", "obscenity.n.02"}


def is_setting(synset: Synset) -> bool:
    """Whether a synset is a place, a time, an event or weather."""
    names = filter(None, map(common_names().get, lineage(synset)))
    return any({"setting", "weather"} & {name, *_above(name)} for name in names)


def is_wanted(synset: Synset) -> bool:
    """Whether a synset is a kind of some common name, and neither an insult nor left out by anchors.tsv."""
    above, usages = lineage(synset), {each.name() for each in synset.usage_domains()}
    return not above.isdisjoint(common_names()) and above.isdisjoint(_anchors()["-"]) and usages.isdisjoint(_INSULTS)


def is_only_a_kind(synset: Synset) -> bool:
    """Whether a synset anchors a common name without being it, as echinoderms anchor "sea animal"."""
    name = common_names().get(synset)
    return name is not None and name not in (table("names").main.get(spelled(each)) for each in synset.lemmas())


@cache
def _anchors() -> dict[str, list[Synset]]:
    return anchors("names")


@cache
def common_names() -> dict[Synset, str]:
    """The common name that each synset stands for. Where two claim one, the anchored or else the broader has it."""
    words = sorted(table("names").parents, key=lambda word: (word not in _anchors(), len(_above(word))))
    common: dict[Synset, str] = {}
    for word in words:
        for synset in _synsets(word):
            common.setdefault(synset, word)
    return common


@cache
def _above(word: str) -> frozenset[str]:
    return frozenset().union(*({parent, *_above(parent)} for parent in table("names").parents[word]))


@cache
def _synsets(word: str) -> list[Synset]:
    """The synsets of a common name: its anchors, or the sense that best fits its broader names and synonyms."""
    if word in _anchors():
        return _anchors()[word]
    if table("names").remark[word]:  # it has several senses
        return []
    above = {synset for each in _above(word) for synset in _synsets(each)}

    def fit(synset: Synset) -> tuple[bool, bool, bool]:
        synonyms = sum(table("names").main.get(spelled(each)) == word for each in synset.lemmas())
        return not above.isdisjoint(lineage(synset)), synset.lexname() != "person", synonyms > 1

    topics = {synset.lexname() for synset in above} & VISIBLE or VISIBLE
    fitting = [each for each in senses(word, "n") if each.lexname() in topics or fit(each)[0]]
    return [max(fitting, key=fit)] if fitting else []
