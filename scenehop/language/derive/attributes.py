"""The rarer attributes and predicates, and the nouns that stand for an attribute."""

from collections.abc import Iterator

from nltk.corpus.reader.wordnet import Synset

from scenehop.language.derive.sources import anchors, commonest, dictionary, is_english, senses, spelled, wordnet
from scenehop.language.tables import table
from scenehop.language.verbs import gerund

_LEAST_SHARE = 0.5  # of the count in SemCor of a word's commonest sense, for another sense to be taken
_HAPPENINGS = {"act", "communication", "event", "feeling", "process", "state"}


def rare_words(name: str) -> dict[str, str]:
    """For each rarer word of a table, "=" and its main word, or its broader word. Its earliest sense wins."""
    anchored = {synset: word for word, synsets in anchors(name).items() for synset in synsets}
    common = {word.replace("-", " ") for word in table(name).main}
    found = sorted(
        (rank, depth, word, main)
        for anchor, main in anchored.items()
        for depth, synset in _kinds(anchor)
        for rank, word in _words(synset)
        if word not in common
    )
    return {word: main if depth else f"={main}" for _, depth, word, main in reversed(found)}


def _kinds(synset: Synset, depth: int = 0) -> Iterator[tuple[int, Synset]]:
    """A synset and its kinds, each with its distance. The kinds of an adjective are those that are similar to it."""
    yield depth, synset
    for kind in synset.similar_tos() if synset.pos() == "a" else synset.hyponyms():
        yield from _kinds(kind, depth + 1)


def _words(synset: Synset) -> Iterator[tuple[int, str]]:
    """The words that usually mean a synset, each after the rank of that sense. Verbs are given in -ing."""
    for word in map(spelled, synset.lemmas()):
        counts = senses(word, synset.pos().replace("s", "a"))
        if synset not in counts or not all(map(is_english, word.split())):
            continue
        rank = list(counts).index(synset)
        if synset.pos() == "v":
            forms = {gerund(word), f"{word}{word[-1]}ing", f"{word}king" if word.endswith("c") else ""}
            yield from ((rank, form) for form in forms & dictionary() if rank == 0)
        elif counts[synset] + 1 >= _LEAST_SHARE * commonest(word) and len(word) > 2 and not word.endswith("ing"):
            yield rank, word


def noun_attributes() -> dict[str, str]:
    """For each noun that names an act or a state and no thing, the common attribute that is derived from it."""
    attributes, rows = table("attributes"), dict[str, str]()
    for word, main in attributes.main.items():
        if attributes.remark[main] not in ("pose", "action", "mood", "state"):
            continue
        verb = wordnet().morphy(word, "v") if word.endswith("ing") else None
        for lemma in (wordnet().lemmas(verb, "v") if verb else wordnet().lemmas(word, "a"))[:1]:
            for each in lemma.derivationally_related_forms():
                noun = spelled(each)
                meanings = [each.synset(), *list(senses(noun, "n"))[:1]]
                if noun not in table("names") and all(meaning.lexname() in _HAPPENINGS for meaning in meanings):
                    rows.setdefault(noun, main)
    return {noun: main for noun, main in rows.items() if noun in dictionary() and not noun.endswith("ing")}
