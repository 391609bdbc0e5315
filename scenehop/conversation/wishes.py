"""The wishes that one edit makes: what it added or kept must be there, and what it ruled out must not."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace

from scenehop.conversation import counts
from scenehop.editor.edit import PHOTO, Edit
from scenehop.graph import Attribute, Diff, Graph, Object, Part, Relation, diff
from scenehop.graph.model import ends
from scenehop.language import lexicon
from scenehop.language.lexicon import how_many, is_a
from scenehop.wish import ANYTHING, BEYOND_THE_GRAPH, UNLIMITED, Kind, Reference, Wish

BACKDROPS = {"wall", "floor", "ceiling", "ground"}  # which nobody asks for, or misses
MOST_WISHES = 40  # past this the oldest lapse
_MOST_DETAILS = 5 * MOST_WISHES  # of one edit's attributes and relations; earlier ones would lapse at once
_FEWEST_OF_MANY = 4
_BEING_THERE = "sitting", "standing", "lying", "resting"


class NewWishes:
    """Reads the wishes off an edit of `source`.

    `shown` is the graph on screen and `than` its picture, `known` the gallery's names, and `called` the words by which
    earlier requests asked for objects.
    """

    def __init__(
        self,
        source: Graph,
        edit: Edit,
        shown: Graph,
        than: str | Reference | None,
        known: Container[str],
        called: Mapping[int, str],
    ) -> None:
        self._source, self._edit, self._shown, self._than, self._known = source, edit, shown, than, known
        self._before, self._after = source.by_id(), edit.graph.by_id()
        self.changes = _heeded(diff(source, edit.graph), self._after)
        self._new = {part.id for part in self.changes.new if isinstance(part, Object)}
        called = {**called, **{item.id: item.name for item in edit.called}}
        called = {id: word for id, word in called.items() if id not in self._new}
        words = {self._before[id].name: word for id, word in called.items() if id in self._before}  # twins share theirs
        named = self._new - {part.id for part in edit.inferred if isinstance(part, Object)}
        twins = (item for item in edit.graph.objects if item.name in words and item.id not in named)
        self._called = {item.id: words[item.name] for item in twins} | called

    def all(self) -> list[Wish]:
        """Simple wishes, of which none contradicts or repeats another."""
        made = [(part, wish) for part in (*self.changes.new, *_few(self._edit.kept)) for wish in self._wanted(part)]
        stated = [(part, wish) for part, wish in made if part not in self._edit.inferred]
        wanted = [each for part, wish in made for each in self._detailed(wish, part, stated)]
        wanted = counts.totalled(wanted, self._edit.graph)
        vague = {wish.objects[1]: id for wish in wanted if (id := self._already(wish)) is not None}
        wanted = [replace(wish, objects=tuple(vague.get(id, id) for id in wish.objects)) for wish in wanted]
        doing = {(wish.objects[:1], wish.predicate.partition(" ")[0]) for wish in wanted if wish.kind is Kind.RELATION}
        wanted = [wish for wish in wanted if (wish.objects, *wish.attributes) not in doing]  # "walking a dog" says both
        settings = {wish.name for wish in wanted if wish.is_about_a_thing and setting_kind(wish.name)}
        vaguer = {name for name in settings for other in settings if is_a(other, name) and not is_a(name, other)}
        wanted = [wish for wish in wanted if wish.name not in vaguer]  # "indoors, in a kitchen" is one place
        once = {wish.name: wish for wish in reversed(wanted) if wish.name in settings and wish.is_about_a_thing}
        wanted = [once.get(wish.name, wish) if wish.is_about_a_thing else wish for wish in wanted]  # one night, not two
        wanted += [*map(Wish.date, self._edit.dates), *map(Wish.place, self._edit.places)]
        unwanted = dict.fromkeys(each for each in self._unwanted(wanted) if not any(rules_out(each, w) for w in wanted))
        unwanted = {each: None for each in unwanted if not any(rules_out(other, each) for other in unwanted)}
        return [*dict.fromkeys(wanted), *unwanted]

    def _detailed(self, wish: Wish, part: Part, stated: Sequence[tuple[Part, Wish]]) -> list[Wish]:
        """The wish with its details. The rest of a split group counts both for itself and as the total."""
        if not (wish.count and isinstance(part, Attribute) and self._is_split(part)):
            return [counts.detailed(wish, part, stated)]
        rest = Wish.counted(wish.name, *(lexicon.count(part.label),) * 2)
        return [wish, *filter(counts.has_details, [counts.detailed(rest, part, [*stated, (part, rest)])])]

    def _already(self, wish: Wish) -> int | None:
        """The object that a new "something" stands for: the racket, if a boy who holds one is to hold something."""
        if wish.kind is not Kind.RELATION or wish.other != lexicon.THING or wish.objects[1] not in self._new:
            return None
        own = (each for each in self._edit.graph.relations if each.subject == wish.objects[0])
        held = (each.object for each in own if lexicon.predicates().is_a(each.predicate, wish.predicate))
        return next((id for id in held if id not in self._new), None)

    def _word(self, id: int) -> str:
        """The user's word for an object: whoever asks for "more cars" beside a taxi has not asked for taxis."""
        name = self._after[id].name
        word = self._called.get(id, name)
        return word if is_a(name, word) or (is_a(word, name) and self._tells_apart(word)) else name

    def _tells_apart(self, word: str) -> bool:
        return lexicon.names().canonical(word) in self._known

    def _wanted(self, part: Part) -> Iterator[Wish]:
        if isinstance(part, Relation):
            yield from self._of_relation(part)
        elif self._after[ends(part)[0]].name == PHOTO:
            if isinstance(part, Attribute):
                yield Wish.of_picture(part.label, self._than)
        elif isinstance(part, Attribute):
            yield from self._of_attribute(part)
        else:
            yield from self._of_object(part)

    def _of_object(self, item: Object) -> Iterator[Wish]:
        graph = self._edit.graph
        name, attributes = lexicon.split(self._word(item.id)) if item.id in self._new else (self._word(item.id), ())
        plain = not self._after[item.id].attributes and not any(item.id in ends(each) for each in graph.relations)
        # "Another dog" is a count, as a crowd is one node. "A chair instead of the stool" is not, among other chairs.
        another = item in self.changes.added and plain and not self._edit.absent
        if another and 0 < how_many(self._shown, name) < how_many(graph, name):
            yield Wish.counted(name, how_many(graph, name), UNLIMITED)
        else:
            yield Wish.thing(name, item.id)
            yield from (Wish.attribute(name, label, item.id) for label in attributes if not lexicon.quantity(label))

    def _of_attribute(self, part: Attribute) -> Iterator[Wish]:
        name, amount = self._word(part.object), lexicon.quantity(part.label)
        if len(numbers := [*map(lexicon.count, lexicon.alternatives(part.label))]) > 1 and all(numbers):
            yield from (Wish.thing(name, part.object), Wish.counted(name, min(numbers), max(numbers)))
            return
        if not amount:
            yield Wish.attribute(name, part.label, part.object)
            return
        now, number = how_many(self._shown, name), amount.rpartition(" ")[2]
        if amount.isdecimal():  # a number that the user said is the total, and one that was worked out is this node's
            is_own = part in self._edit.inferred or self._is_split(part)
            total = how_many(self._edit.graph, name) if is_own else int(amount)
            least, most = total, total
        elif number.isdecimal():
            least, most = (int(number), UNLIMITED) if amount.startswith("at least") else (0, int(number))
        else:
            ranges = {"more": (max(now + 1, how_many(self._source, name)), UNLIMITED), "fewer": (0, max(now - 1, 1))}
            least, most = ranges.get(amount, (_FEWEST_OF_MANY, UNLIMITED))
        yield from [Wish.thing(name, part.object)] * bool(most)
        yield Wish.counted(name, least, most)

    def _is_split(self, part: Part) -> bool:
        """Whether it is what is left of a count from which some things were set apart: "one of them black"."""
        if not (isinstance(part, Attribute) and part.object in self._before and lexicon.count(part.label)):
            return False
        item = self._before[part.object]
        apart = sum(lexicon.number_of(self._after[id]) for id in self._new if self._after[id].name == item.name)
        return 0 < apart == lexicon.number_of(item) - lexicon.count(part.label)

    def _of_relation(self, part: Relation) -> Iterator[Wish]:
        if active := lexicon.predicates().active(part.predicate):
            part = Relation(part.object, active, part.subject)
        things = [Wish.thing(self._word(id), id) for id in ends(part) if self._after[id].name != PHOTO]
        unnamed = {each.id for each in self._edit.inferred if isinstance(each, Object)}
        # "With a tree" asks for no horse, although the editor may tie the tree to the one on screen.
        is_guess = part.predicate == "with" and part.subject in unnamed - self._new - self._called.keys()
        if len(things) == 2 and not is_guess and not any(setting_kind(each.name) for each in things):
            predicate = "with" if part in self._edit.inferred and part.predicate in ("has", "with") else part.predicate
            yield Wish.relation(things[0].name, predicate, things[1].name, (part.subject, part.object))
            return
        # All that a picture holds is in its setting, whether one says "on", "at" or "by" the beach.
        yield from (each for each in things if setting_kind(each.name) or each.objects[0] not in unnamed)
        name, verb = self._word(part.subject), part.predicate.partition(" ")[0]
        only_is_there = verb in _BEING_THERE and not is_a(name, "person or animal")  # a jet "sitting on" a runway
        if verb.endswith("ing") and verb in lexicon.attributes().main and not only_is_there:
            yield Wish.attribute(name, verb, part.subject)

    def _unwanted(self, wanted: Sequence[Wish]) -> Iterator[Wish]:
        edit, gone = self._edit, [part for part in self.changes.gone if isinstance(part, Object)]
        gone = [self._before[item.id] for item in gone if item.name != PHOTO]
        if edit.ruled_out is None:
            absences = [self._of_removed(item) for item in gone]
        else:
            phrases = (each for phrase in edit.ruled_out for each in _named(phrase, gone))
            absences = [self._of_phrase(phrase, gone) for phrase in phrases]
        if edit.ruled_out == () and edit.kept and not (self.changes.new or edit.taken_back):  # "only the dog"
            lost = (name for name in map(self._kin, gone) if not (setting_kind(name) or how_many(edit.graph, name)))
            absences = [*map(Wish.absence, lost)]
        absences += [self._of_phrase(phrase, []) for phrase in edit.absent if phrase != lexicon.THING]
        recast = [item.name for item in gone if item.id in self._after and _is_a_role(self._after[item.id].name, item)]
        absences = [sparing(each, wanted) for each in absences if not any(is_a(name, each.name) for name in recast)]
        is_explicit = edit.ruled_out is not None
        yield from (each for each in absences if (is_explicit and not each.but) or not holds(edit.graph, each))
        removed = dict.fromkeys(self._kin(each) for each in gone if each.id not in self._after)
        new = (part for part in self.changes.new if isinstance(part, Attribute) and part not in edit.inferred)
        totalled = {self._kin(self._after[part.object]) for part in new if lexicon.quantity(part.label)}
        for name in (each for each in removed if each not in totalled):  # of twins, some went: "one of the dogs"
            left, named = how_many(edit.graph, name), any(is_a(name, each.name) for each in absences if each.attributes)
            wholly = edit.ruled_out is not None and any(is_a(name, each.name) for each in absences)
            if left and not named and not wholly and not any(is_a(self._after[id].name, name) for id in self._new):
                yield Wish.counted(name, left, left)
        yield from self._of_removed_details()

    def _kin(self, item: Object) -> str:
        """The user's word for an object and for others that stay, such as "car" for a taxi. Else it is its name."""
        words = (word for word in self._called.values() if is_a(item.name, word) and how_many(self._edit.graph, word))
        return next(words, item.name)

    def _of_removed(self, item: Object) -> Wish:
        """For an editor that does not say what it ruled out: the thing, by what tells it from the twins that stay."""
        twins = [other for other in self._edit.graph.objects if is_a(other.name, item.name)]
        own = [label for label in item.attributes if twins and not any(label in twin.attributes for twin in twins)]
        return Wish.absence(item.name, tuple(label for label in own if not lexicon.quantity(label))[:1])

    def _of_phrase(self, phrase: str, gone: Sequence[Object]) -> Wish:
        phrase = phrase.casefold()
        if lexicon.names().canonical(phrase) not in lexicon.names().parents and phrase in lexicon.attributes().main:
            return Wish.absence(ANYTHING, (phrase,))
        name, attributes = lexicon.split(phrase)
        if not self._tells_apart(name):  # where all puppies are labelled dog, "no puppies" would rule out nothing
            akin = [item.name for item in gone if is_a(name, item.name) or not lexicon.names().knows(name)]
            name = akin[0] if akin and not any(is_a(item.name, name) for item in gone) else name
        return Wish.absence(name, tuple(label for label in attributes if not lexicon.quantity(label)))

    def _of_removed_details(self) -> Iterator[Wish]:
        """An attribute or a relation that made way for a new one is not ruled out."""
        changed = {id for part in self.changes.new for id in ends(part)}
        removed = [part for part in self.changes.removed if changed.isdisjoint(ends(part)) and self._edit.leans]
        photos = {id for id, item in self._after.items() if item.name == PHOTO}
        of_photo = (part for part in self._edit.denied if part.object in photos)
        yield from (Wish.of_picture(f"not {part.label}", self._than) for part in of_photo)
        for part in (*removed, *self._edit.denied):
            if isinstance(part, Object) or any(id not in self._after or id in photos for id in ends(part)):
                continue
            name = self._word(ends(part)[0])
            if isinstance(part, Relation):
                yield Wish.absence(name, (), part.predicate, self._word(part.object))
            elif lexicon.quantity(part.label):
                yield Wish.counted(name, *(how_many(self._edit.graph, name),) * 2)
            else:
                yield from [Wish.thing(name, part.object)] * (
                    not holds(self._edit.graph, Wish.absence(name, (part.label,)))
                )
                yield Wish.absence(name, (part.label,))


def _named(phrase: str, gone: Sequence[Object]) -> list[str]:
    """The phrase, or for "that thing" the names of what went."""
    return [item.name for item in gone] if phrase == lexicon.THING else [phrase]


def _is_a_role(name: str, item: Object) -> bool:
    """Whether a man or a woman can be this as well. A chef is still a man, so asking for one rules out no men."""
    is_plain = lexicon.names().canonical(item.name) in ("man", "woman")
    return is_plain and is_a(name, "worker or athlete or performer") and not is_a(name, "male or female")


def setting_kind(name: str) -> str:
    """Which kind of setting a name is, of which a picture has one: a time of day, a season, the weather or a place."""
    return lexicon.setting_kind(name) or ("place" if is_a(name, "setting") else "")


def answers_to(item: Object, wish: Wish) -> bool:
    """Whether an object has the name and the attributes that a wish speaks of."""
    has = all(any(lexicon.attributes().is_a(own, label) for own in item.attributes) for label in wish.attributes)
    is_spared = any(is_a(item.name, each) for each in wish.but)
    return has and not is_spared and (wish.name == ANYTHING or is_a(item.name, wish.name))


def holds(graph: Graph, wish: Wish) -> bool:
    return any(answers_to(item, wish) for item in graph.objects)


def sparing(wish: Wish, wishes: Sequence[Wish]) -> Wish:
    """The wish, but if it rules out a class, less the kinds that others ask for: "no animals" and "a cat"."""
    if not (wish.absent and wish.is_about_a_thing):
        return wish
    names = (name for each in wishes if each.objects for name in lexicon.alternatives(each.name))
    kinds = (name for name in names if is_a(name, wish.name) and not is_a(wish.name, name))
    return replace(wish, but=tuple(dict.fromkeys(kinds)))


def rules_out(absence: Wish, wish: Wish) -> bool:
    """Whether no picture could meet both."""
    if not absence.absent or wish.kind in (Kind.ABSENCE, *BEYOND_THE_GRAPH):
        return False
    if absence.predicate:
        does = wish.kind is Kind.RELATION and lexicon.predicates().is_a(wish.predicate, absence.predicate)
        return does and is_a(wish.name, absence.name) and is_a(wish.other, absence.other)
    far_end = replace(wish, name=wish.other) if wish.kind is Kind.RELATION else wish
    return any(_all_answer_to(each, absence) for each in (wish, far_end))


def _all_answer_to(wish: Wish, absence: Wish) -> bool:
    """Whether each of a wish's alternatives is what the absence rules out."""
    labels = [(label,) for label in lexicon.alternatives(wish.attributes[0])] if wish.attributes else [()]
    return all(
        answers_to(Object(0, name, each), absence) for name in lexicon.alternatives(wish.name) for each in labels
    )


def _heeded(changes: Diff, left: Container[int]) -> Diff:
    """Without the details that went with their objects, and with few enough others that no edit makes a turn hang."""
    removed = [part for part in changes.removed if isinstance(part, Object) or all(id in left for id in ends(part))]
    newer = set(_few([new for _, new in changes.replaced]))
    return Diff(_few(changes.added), _few(removed), tuple(pair for pair in changes.replaced if pair[1] in newer))


def _few(parts: Sequence[Part]) -> tuple[Part, ...]:
    details = [n for n, part in enumerate(parts) if not isinstance(part, Object)]
    first = details[-_MOST_DETAILS] if len(details) > _MOST_DETAILS else 0
    return tuple(part for n, part in enumerate(parts) if n >= first or isinstance(part, Object))
