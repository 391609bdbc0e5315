"""Labels what a training request means beyond its graph: the words that rule a thing out, and those to search by.

Labelled requests give only graphs, so these labels are worked out from where the request names each part.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from scenehop.editor.edit import PHOTO
from scenehop.editor.ise.matching import Match, Mentions
from scenehop.editor.requests.kinship import SETTINGS, family
from scenehop.editor.requests.parts import ADDED, KEPT, REMOVED, STAYS, Link, Thing
from scenehop.language import lexicon
from scenehop.language.words import WORD, kind_of, singular, stem, stems

_ALL_PEOPLE = re.compile(r"\b(nobody|no[- ]?one|everybody|everyone|anybody|anyone|a soul)\b")
_GIVES_WAY = re.compile(r"\b(instead|meant|not|no|rather|swap|replace|change|make (it|that)|switch|turn|be an?)\b")
_ARTICLES = {"a", "an", "the", "some"}
_JOINING = _ARTICLES | {
    "is",
    "are",
    "with",
    "of",
    "in",
    "on",
    "at",
    "and",
    "or",
    "to",
    "its",
    "his",
    "her",
    "-",
    "'",
    "s",
}


@lru_cache(8)
def mentions_in(request: str) -> Mentions:
    """A request's words by their meanings. Each variation of a draft asks for them again."""
    return Mentions(WORD.findall(request))


class Naming:
    """Finds a request's own words for the things of its draft."""

    def __init__(self, request: str, things: Sequence[Thing], links: Sequence[Link]) -> None:
        self.request, self.things, self.links = request, things, links
        self.words, self._mentions = WORD.findall(request), mentions_in(request)
        new = [name for thing in things for name in (thing.successor, thing.name * (thing.fate == ADDED)) if name]
        self._new = {place for name in new for place in self._places(name, Match.SAME, literally=True)}

    def phrase(self, thing: Thing, described: bool = True) -> str:
        """The words by which the request names a thing of the source, with the attributes before them."""
        places = self._places(thing.name, Match.SAME, literally=True)
        places = places or self._places(thing.name, Match.NARROWER, barred=self._new)
        if not places:
            return "person" if family(thing.name) == "person" and _ALL_PEOPLE.search(self.request) else ""
        own = stems(*(label for label in thing.labels(STAYS, KEPT, REMOVED) if kind_of(label) != "count"))
        spans: list[list[str]] = []
        for first in (place for place in places if place - 1 not in places):
            last = next(place for place in range(first, len(self.words) + 1) if place + 1 not in places)
            while described and first and stem(self.words[first - 1]) in own:
                first -= 1
            spans.append(self.words[first : last + 1])
        longest = max(spans, key=len)
        return singular(" ".join(longest))

    def ruled_out(self, is_description: bool) -> Iterator[str]:
        """The words for each thing that goes, unless it only gives way or goes along, or its like stays."""
        gone = [each for each in self.things if (each.fate == REMOVED or each.successor) and each.name != PHOTO]
        gone = [each for each in gone if each.name not in lexicon.alternatives(each.successor)]
        phrases = {each: self.phrase(each) if each.said is None else each.said for each in gone}
        for thing, phrase in phrases.items():
            if not phrase and thing.said is None and not is_description and self._is_meant(thing, phrases):
                phrase = thing.name
            if phrase and (thing.said or not any(_answers_to(each, phrase) for each in self.things)):
                yield phrase

    def called(self, thing: Thing) -> str:
        """The request's word for a thing that it keeps or counts, if that is a broader or a narrower one."""
        counted = any(map(lexicon.quantity, thing.labels(ADDED)))
        if thing.successor or not (thing.fate == KEPT or (thing.fate == STAYS and counted)):
            return ""
        word, canonical = thing.said or self.phrase(thing, described=False), lexicon.names().canonical
        return word if word and canonical(word) != canonical(thing.name) else ""

    def search_words(self, unwanted: Sequence[str], is_description: bool) -> list[bool]:
        """For each word, whether it says what is wanted. Short runs of joining words between such words count too."""
        wanted, barred = stems(*self._wanted_labels()), stems(*unwanted)
        marks = [stem(word) in wanted - barred and word not in _ARTICLES for word in self.words]
        places = [n for n, mark in enumerate(marks) if mark and self.words[n] not in _JOINING]
        marks = [n in places for n in range(len(marks))]
        for left, right in pairwise(places):
            between = self.words[left + 1 : right]
            if barred.isdisjoint(map(stem, between)) and (is_description or _JOINING.issuperset(between)):
                marks[left:right] = [True] * (right - left)
        for n in places:
            if n and self.words[n - 1] in _ARTICLES:
                marks[n - 1] = True
        return marks

    def _wanted_labels(self) -> Iterator[str]:
        links = [link for link in self.links if link.fate in (ADDED, KEPT)]
        linked = {end for link in links for end in (link.subject, link.object)}
        yield from (link.predicate for link in links)
        for thing in self.things:
            labels = thing.labels(ADDED, KEPT)
            is_wanted = thing.fate in (ADDED, KEPT) or thing.successor or labels or thing in linked
            if is_wanted and thing.name != PHOTO:
                yield from labels
                yield thing.successor or (thing.name if thing.fate == ADDED else self.phrase(thing))

    def _is_meant(self, thing: Thing, phrases: dict[Thing, str]) -> bool:
        """Whether a thing that goes unnamed is what the request is about: "remove it", "a girl instead"."""
        if any(phrases.values()) or len({each.name for each in phrases}) > 1 or family(thing.name) in SETTINGS:
            return False
        adds = any(each.fate == ADDED or each.successor for each in self.things)
        return not adds or (not lexicon.setting_kind(thing.name) and bool(_GIVES_WAY.search(self.request)))

    def _places(self, name: str, least: Match, literally: bool = False, barred: set[int] | None = None) -> list[int]:
        matches = {n: match for n, match in self._mentions.of(name).items() if n not in (barred or ())}
        if literally:
            wanted = [stem(word) for word in WORD.findall(name)]
            roots = [stem(word) for word in self.words]
            starts = [n for n in range(len(roots)) if roots[n : n + len(wanted)] == wanted]
            return [start + n for start in starts for n in range(len(wanted))]
        best = max(matches.values(), default=Match.NONE)
        return sorted(n for n, match in matches.items() if match == best >= least)


def _answers_to(thing: Thing, phrase: str) -> bool:
    """Whether a thing of the target is what a phrase would rule out."""
    name, attributes = lexicon.split(phrase)
    has = stems(*attributes) <= stems(*thing.labels(STAYS, KEPT, ADDED))
    return thing.fate != REMOVED and has and lexicon.is_a(thing.successor or thing.name, name)
