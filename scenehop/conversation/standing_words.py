"""The user's own words, which rank for as long as what they asked for is wanted."""

from collections.abc import Sequence

from scenehop.conversation.chips import chips
from scenehop.language import lexicon
from scenehop.language.words import stems
from scenehop.retrieval.query import Words
from scenehop.wish import BEYOND_THE_GRAPH, Kind, Wish

_FEW_WORDS = 3
_BEYOND_THINGS = Kind.ABSENCE, *BEYOND_THE_GRAPH


def of_request(text: str | None, new: Sequence[Wish], turn: int) -> tuple[Words, ...]:
    """What to search by for a request that wished for `new`: its own words, or else the wishes'. Empty for nothing."""
    if text is None or not _speak_for(text, new):
        text = ", ".join(map(str, chips([wish for wish in new if wish.kind not in _BEYOND_THINGS])))
    return (Words(text, turn, tuple(wish for wish in new if not wish.absent)),) * bool(text)


def left(said: Sequence[Words], wishes: Sequence[Wish], *, revised: bool = True) -> tuple[Words, ...]:
    """The words that stand beside these wishes. Once one of a request's wishes is gone, the rest speak for it.

    A wish that was repeated, or made more exact, is not gone. Unless the user `revised` the search, all words stand.
    """
    standing, still = [], {str(wish) for wish in wishes}
    for words in said:
        held = tuple(old for old in words.wishes if str(old) in still or any(_implies(new, old) for new in wishes))
        if held == words.wishes or not revised:
            standing.append(words._replace(wishes=held))
        else:
            standing += of_request(None, [wish for wish in wishes if wish.turn == words.turn], words.turn)
    return tuple(standing)


def _speak_for(words: str, wishes: Sequence[Wish]) -> bool:
    """Whether a request's words can be searched by. Few are left of "out cold", and they do not say sleeping."""
    labels = (wish.attributes[0] for wish in wishes if wish.kind is Kind.ATTRIBUTE)
    return len(words.split()) > _FEW_WORDS or all(stems(label) <= stems(words) for label in labels)


def _implies(new: Wish, old: Wish) -> bool:
    """Whether every picture that meets the new wish meets the old one."""
    if new.kind in _BEYOND_THINGS or old.kind in _BEYOND_THINGS or (old.count and old.count != new.count):
        return False
    if old.is_about_a_thing:
        return any(lexicon.is_a(name, old.name) for name in (new.name, new.other) if name)
    has = all(any(lexicon.attributes().is_a(own, label) for own in new.attributes) for label in old.attributes)
    if not (has and lexicon.is_a(new.name, old.name)):
        return False
    does = new.passive == old.passive and lexicon.predicates().is_a(new.predicate, old.predicate)
    return not old.predicate or (does and lexicon.is_a(new.other, old.other))
