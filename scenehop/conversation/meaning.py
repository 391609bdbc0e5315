"""Merges what the user meant into what is wanted. Each function gives what to search from, and searches nothing."""

from collections.abc import Container, Sequence
from dataclasses import replace

from scenehop.conversation import context
from scenehop.conversation.turn import Screen, Turn
from scenehop.conversation.wanted import Wanted, things
from scenehop.conversation.wishes import NewWishes, holds
from scenehop.editor.edit import Edit
from scenehop.graph import Attribute, Diff, Graph
from scenehop.wish import Wish

_UNSURE = "Scenehop is not sure what that means, so it removed nothing."
_MOST_SAID = 50  # requests that are kept as they were typed


def merged(request: str, screen: Screen, source: Graph, edit: Edit, known: Container[str], by_words: bool) -> Turn:
    """The turn for an edit of `source`. Its aim is `screen` itself if the edit asks for nothing."""
    readings = replace(edit, alternatives=()), *edit.alternatives
    careful = edit.without_removals(source) if edit.unsure else edit
    if (careful.graph, careful.absent, careful.denied) != (edit.graph, edit.absent, edit.denied):
        edit = replace(careful, note=_UNSURE if edit.leans else "")
        readings = replace(edit, alternatives=(), unsure=False), replace(readings[0], unsure=False), *readings[1:]
    called = {id: name for wish in screen.wanted.wishes for id, name in things(wish)}
    wishes = NewWishes(source, edit, screen.graph, screen.reference, known, called)
    new, dropped = wishes.all(), screen.wanted.about(edit.taken_back, source)
    others = tuple(context.as_shown(each, source, screen.graph) for each in readings[1:])
    shown = replace(context.as_shown(edit, source, screen.graph), alternatives=others)
    if not (new or dropped or wishes.changes or (edit.words and by_words)):
        return Turn(request, screen, shown, screen, readings=readings)
    undone = [*dropped, *_struck_out(screen, source, wishes.changes)]
    shown = replace(shown, graph=context.taken_out(shown.graph, undone, screen.anchor))
    leans = edit.leans and bool(screen.graph.objects)
    wanted = screen.wanted.without(dropped).joined(new, wishes.changes, shown.graph, edit.words, leans)
    wanted = replace(wanted, said=(*wanted.said, (screen.picture, request))[-_MOST_SAID:])
    is_afresh = not (leans or edit.kept or wishes.changes.gone) and sum(bool(wish.objects) for wish in new) > 1
    anchor = Graph() if is_afresh else context.anchor_after(screen.anchor, wishes.changes, shown.graph, wanted)
    aim = screen.onward(graph=shown.graph, wanted=wanted, anchor=anchor, chosen=False)
    return Turn(request, screen, replace(shown, leans=leans), aim, readings=readings)


def _struck_out(screen: Screen, source: Graph, changes: Diff) -> list[Wish]:
    """The wishes for attributes that an edit removes with nothing in their place, as "sorry, I meant the bus" does."""
    changed = {part.object for part in changes.new if isinstance(part, Attribute)}
    removed = [part for part in changes.removed if isinstance(part, Attribute) and part.object not in changed]
    return [wish for wish in screen.wanted.about(removed, source) if not holds(screen.anchor, wish)]


def dropping(request: str, screen: Screen, dropped: Sequence[Wish]) -> Turn:
    """The turn that takes some simple wishes back."""
    graph = screen.graph if screen.chosen else context.taken_out(screen.graph, dropped, screen.anchor)
    return Turn(request, screen, Edit(graph), screen.onward(graph=graph, wanted=screen.wanted.without(dropped)))


def alone(turn: Turn) -> Turn:
    """The same turn with only its own wishes, and those for the things that they are about."""
    wanted = turn.aim.wanted
    needed = {id for wish in wanted.wishes if wish.turn == turn.number for id in wish.objects}
    older = [wish for wish in wanted.wishes if wish.turn < turn.number]
    older = [wish for wish in older if not wish.is_about_a_thing or needed.isdisjoint(wish.objects)]
    wanted = replace(wanted.without(older), words=tuple(each for each in wanted.words if each.turn == turn.number))
    aim = replace(turn.aim, wanted=replace(wanted, said=wanted.said[-1:]))
    return Turn(f"{turn.request} (alone)", turn.before, replace(turn.edit, alternatives=()), aim)


def answered(screen: Screen, question: Wish, holds: bool | None) -> Screen:
    """The screen after the user has said whether their picture meets a wish."""
    wanted: Wanted = replace(screen.wanted, asked=(*screen.wanted.asked, str(question)))
    if holds is None:
        return screen.onward(wanted=replace(wanted, unanswered=(*wanted.unanswered, question)))
    if holds:
        new = context.tied_anew(question, screen.graph, wanted)
    else:
        new = [Wish.absence(question.name, question.attributes, question.predicate, question.other)]
    return screen.onward(wanted=wanted.joined(new, Diff(), screen.graph, "", True), chosen=False)
