"""The rarer names: WordNet's nouns that are kinds of a common name, each in the sense that a picture would show."""

from collections import defaultdict
from functools import cache

from nltk.corpus.reader.wordnet import Lemma, Synset

from scenehop.language.derive.anchoring import VISIBLE, common_names, is_only_a_kind, is_setting, is_wanted
from scenehop.language.derive.sources import commonest, dictionary, is_english, lineage, senses, spelled, wordnet
from scenehop.language.nouns import regular_plural
from scenehop.language.tables import table

_FLESH = {"meat.n.01", "seafood.n.01", "fish.n.02"}
_LONGEST = 3  # words in a name
# Added to a sense's count in SemCor. Many words for people are figurative; the fractions only break ties.
_FAVOUR = {"person": -2, "animal": 0.2, "plant": 0.1, "substance": -0.1}
_DOUBT = 2  # added to a sense's count in SemCor, which is too small to tell a count of 0 from 2
_LEAST_SHARE = 0.3  # of the count of a word's commonest sense, below which a visible sense is not what the word means


def rare_names() -> dict[str, str]:
    """For each rarer name, "=" and its main word, or a list of its broader words."""
    meant, names = _meanings(), _names()
    rows = {}
    for word, synsets in meant.items():
        main, visible = names.get(synsets[0], word), [each for each in senses(word, "n") if each.lexname() in VISIBLE]
        if main != word and synsets == (visible or synsets)[:1] and not is_only_a_kind(synsets[0]):
            rows[word] = f"={main}"
        elif broader := {each for synset in synsets for each in _nearest(synset, word)}:
            rows[word] = ", ".join(sorted(broader))
    for synset, word in common_names().items():  # a label such as mouse.n.04 names its sense
        if synset.name().partition(".")[0] in table("names").main and not synset.name().startswith(f"{word}."):
            rows[synset.name()] = f"={word}"
    return rows


def _nearest(synset: Synset, word: str) -> set[str]:
    """The name of a synset, or else of the nearest above it, other than `word`."""
    if (name := _names().get(synset, word)) != word:
        return {name}
    return {each for above in synset.hypernyms() if is_wanted(above) for each in _nearest(above, word)}


@cache
def _names() -> dict[Synset, str]:
    """The main word of each synset: a common name, or the first of its words that means nothing else."""
    names = dict(common_names())
    for synset in {synsets[0] for synsets in _meanings().values()} - names.keys():
        if word := next((each for each in map(spelled, synset.lemmas()) if _meanings().get(each) == [synset]), ""):
            names[synset] = word
    return names


@cache
def _meanings() -> dict[str, list[Synset]]:
    """The senses of each rarer name, the main one first."""
    found = defaultdict(list)
    for synset in filter(is_wanted, wordnet().all_synsets("n")):
        for word in map(spelled, filter(_is_everyday, synset.lemmas())):
            found[word].append(synset)
    common = {word.replace("-", " ") for each in ("names", "attributes", "relations") for word in table(each).main}
    words = (word for word in found if word not in common and not _is_plural(word) and not _is_comparative(word))
    return {word: meant for word in words if (meant := _pictured(word, found[word]))}


def _pictured(word: str, wanted: list[Synset]) -> list[Synset]:
    """The senses that a picture would show: a weasel is no person, an okra is food, and a cod an animal and food."""
    counts = senses(word, "n") or dict.fromkeys(wanted, 0)
    first, least = next(iter(counts)), _LEAST_SHARE * commonest(word) - _DOUBT
    weights = {each: count + _FAVOUR.get(each.lexname(), 0) for each, count in counts.items()}
    later = [each for each in counts if each != first and each.lexname() in VISIBLE and weights[each] >= least]
    usual = [first, *later] if counts[first] >= least else later
    if not (likely := [each for each in usual if each in wanted]):
        return []
    main = max(likely, key=weights.__getitem__)
    if first not in wanted and first.lexname() == "artifact" and weights[first] >= weights[main]:
        return []  # a stirrup is a thing of its own, and no bone of the ear
    if is_setting(main) and (verbs := senses(word, "v")) and (main != first or any(verbs.values())):
        return []  # a picture has one place and one weather, so a doubtful one ("corner", "puff") does harm
    food = [each for each in likely if each.lexname() == "food"]
    flesh = [each for each in food if not _FLESH.isdisjoint(above.name() for above in lineage(each))]
    animals = [each for each in (main, *likely) if each.lexname() == "animal"]
    if flesh and animals and main in (*flesh, *animals):
        return [animals[0], flesh[0]]
    return food[:1] if food and main.lexname() == "plant" else [main]


def _is_plural(word: str) -> bool:
    """Whether a noun is also another's plural, and mostly meant so: "horseshoes" are seldom a game."""
    ones = {word.removesuffix("s"), word.removesuffix("es")} - {word}
    return any(regular_plural(one) == word and (senses(one, "n") or one in table("names").main) for one in ones)


def _is_comparative(word: str) -> bool:
    """Whether a noun is mostly the comparative of an adjective: "warmer" is seldom a heater."""
    plain = word.removesuffix("er")
    return plain != word and sum(senses(plain, "a").values()) > _DOUBT and not commonest(word)


def _is_everyday(lemma: Lemma) -> bool:
    """Whether a noun is short and in the dictionary, and no Latin name, nationality or name of a person."""
    words, is_person = spelled(lemma).split(), lemma.synset().lexname() == "person"
    if len(words) == 1 and (len(words[0]) < 3 or (is_person and not lemma.name().islower())):
        return False
    is_known = all(word.isalpha() and is_english(word) for word in words) or lemma.name() in dictionary()
    return is_known and len(words) <= _LONGEST
