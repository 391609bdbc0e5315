"""The program editor: request -> program -> edit, with the steps to show and a note where something is amiss."""

from __future__ import annotations

from dataclasses import replace
from itertools import combinations, count, groupby

from scenehop.editor.edit import Edit, Step
from scenehop.editor.programs.engine import MEANINGS, Change, Engine, Trace, link
from scenehop.editor.programs.generator import ProgramGenerator, tokenise
from scenehop.editor.programs.language import ADJECTIVES, ANY_SHAPE, REFUSE, THEN, Filters, Hop, Program, read, split
from scenehop.graph import Graph
from scenehop.language.nouns import plural
from scenehop.language.shapes import KIND, LABELS
from scenehop.language.spelling import respell

LONGEST = 120  # words
SURE = 0.5  # below this probability a reading is not acted on
HELP = 'Try "remove the cube", "make the small thing red" or "add a metal sphere left of the cylinder".'


class Refusal(Exception):
    """Why a request changes nothing."""


class ProgramEditor:
    def __init__(self, generator: ProgramGenerator) -> None:
        self.generator = generator

    def __call__(self, graph: Graph, request: str) -> Edit:
        """Does all of a request or none of it. When it is refused, the note says why."""
        work, typos = _Work(graph), list[str]()
        try:
            programs, confidence = self._read(self._known_words(request, typos), describing=not graph.objects)
            if absent := _already_absent(programs, graph):
                note = f"The picture has no {plural(absent)}, and later ones should have none."
                return Edit(graph, absent=(absent,), confidence=confidence, note=" ".join([*typos, note]))
            for program in programs:
                (work.modify if program.action else work.describe)(program)
        except Refusal as refusal:
            return Edit(graph, steps=tuple(work.steps), confidence=0.0, note=str(refusal))
        notes = ["The picture is already like that."] if work.edited == graph else work.notes
        steps, note = tuple(work.steps), " ".join(typos + notes)
        return Edit(
            work.edited, steps=steps, confidence=confidence, note=note, ruled_out=_ruled_out(programs, work.edited)
        )

    def _known_words(self, request: str, notes: list[str]) -> list[str]:
        """To skip an unknown word would be to guess: "remove the pink cube" must not remove the blue one."""
        words = tokenise(request)
        if not any(word[0].isalnum() for word in words) or len(words) > LONGEST:
            raise Refusal(f"A request to this gallery has 1 to {LONGEST} words. {HELP}")
        for n, word in enumerate(words):
            if word in self.generator.words:
                continue
            if (meant := respell(word, among=self.generator.words)) == word:
                known = "; ".join(", ".join(LABELS[kind]) for kind in ("shape", "colour", "size", "material"))
                raise Refusal(f'This gallery does not know the word "{word[:40]}". Its things are: {known}. {HELP}')
            words[n] = meant
            notes.append(f'Read "{word}" as "{meant}".')
        return words

    def _read(self, words: list[str], describing: bool) -> tuple[list[Program], float]:
        """A clause that names no action repeats that of the one before. With no picture yet, it describes one."""
        modules, confidence = self.generator.best(words)
        unreadable = Refusal(f"That could not be read as something to add, remove or change. {HELP}")
        clauses = [list(clause) for is_join, clause in groupby(modules, THEN.__eq__) if not is_join]
        if not clauses or REFUSE in modules or confidence < SURE:
            raise unreadable
        programs: list[Program] = []
        has_loose_it = words.count("it") + words.count("them") > modules.count("it")
        for clause in clauses:
            program = read(clause, programs[-1].action if programs else "")
            if program is None or not (program.action or describing):
                raise unreadable
            _check_labels(program)
            if has_loose_it:
                program = replace(program, branches=tuple(map(_ending_in_it, program.branches)))
            programs.append(replace(program, action="") if describing and program.action == "add" else program)
        return programs, confidence


class _Work:
    """One request's edit, clause by clause."""

    def __init__(self, source: Graph) -> None:
        self.source = self.edited = source
        self.steps: list[Step] = []
        self.notes: list[str] = []
        self.it = tuple(source.by_id()) if len(source.objects) == 1 else ()
        self.new_ids = count(max(source.by_id(), default=-1) + 1)

    def modify(self, program: Program) -> None:
        # "Make the red cube blue and the blue cube red" speaks of the picture that the user sees, so that comes first.
        for engine in (Engine(self.source, self.it), editing := Engine(self.edited, self.it)):
            trace: Trace = []
            if (change := engine.run(program, trace)).action:
                break
        self.steps += (Step(module, engine.ids(objects)) for module, objects in trace)
        if not change.action:
            module = next((module for module, objects in trace if not objects), "scene")
            raise Refusal(f"The request points at nothing: {_missing(module)}.")

        objects = editing.mask(engine.ids(change.objects))
        anchored = tuple((direction, editing.mask(engine.ids(each))) for direction, each in change.anchors)
        places = anchored[: len(program.branches)]
        if (change.action == "make" and not objects) or not all(each for _, each in places):
            raise Refusal("The request points at a thing that it has just removed.")

        anchors = [engine.anchor(chain[n:], []) for chain in program.branches for n in range(len(chain))]
        if (several := objects.bit_count()) > 1:
            done = f"{'both' if several == 2 else 'all'} were {'removed' if change.action == 'remove' else 'changed'}"
            self.notes.append(f"The request points at {several} things, so {done}.")
        elif (several := max(map(int.bit_count, anchors), default=0)) > 1:
            self.notes.append(f"The request gives a place by a thing that could be any of {several}.")

        self.it = (next(self.new_ids),) if change.action == "add" else engine.ids(change.objects)
        self._apply(editing, replace(change, objects=objects, anchors=anchored))

    def describe(self, program: Program) -> None:
        """With no picture yet, every thing that a request mentions is new, but for "it"."""
        earlier = self.it
        head, links = self._introduce(program.head, earlier), []
        for chain in program.branches:
            subject = head
            for hop in chain:
                links.append(link(subject, hop.direction, subject := self._introduce(hop.filters, earlier)))
        self.edited, self.it = Graph(self.edited.objects, (*self.edited.relations, *links)), (head,)

    def _introduce(self, filters: Filters, earlier: tuple[int, ...]) -> int:
        if filters == ("it",):
            if not earlier:
                raise Refusal(f"The request points at nothing: {_missing('it')}.")
            return earlier[0]
        engine, self.it = Engine(self.edited), (next(self.new_ids),)
        self._apply(engine, engine.run(Program("add", filters), []))
        return self.it[0]

    def _apply(self, engine: Engine, change: Change) -> None:
        self.steps.append(Step(change.action + (f"[{', '.join(change.labels)}]" if change.labels else ""), self.it))
        self.edited = engine.apply(change, self.it[0])


def _ruled_out(programs: list[Program], edited: Graph) -> tuple[str, ...]:
    """The kinds of thing that a request removes and leaves none of, in its own terms: "red cube", "sphere"."""
    engine = Engine(edited)
    kinds = (_kind_removed(program) for program in programs)
    return tuple(dict.fromkeys(_phrase(kind) for kind in kinds if kind and not engine.filter(engine.all, kind, [])))


def _already_absent(programs: list[Program], graph: Graph) -> str:
    """The kind of thing that a request of one clause, such as "no green balls", rules out although none is there."""
    program, *others = programs
    is_plain = not others and not program.branches and _kind_removed(program) == program.head
    return "".join(_ruled_out(programs, graph)) if is_plain else ""


def _kind_removed(program: Program) -> Filters:
    """The size, colour, material and shape by which a removal names its things. A place is no kind of thing."""
    return tuple(label for label in program.head if KIND.get(label, "cell") != "cell" and program.action == "remove")


def _phrase(labels: Filters) -> str:
    known = {"shape": ANY_SHAPE} | {KIND[label]: label for label in labels}
    return " ".join(known[kind] for kind in (*ADJECTIVES, "shape") if kind in known)


def _ending_in_it(chain: tuple[Hop, ...]) -> tuple[Hop, ...]:
    """The generator gives the "it" of "behind it" no module, which suits "there is a cube; add a ball behind it".

    In a clause that names no such thing, that would leave "behind anything".
    """
    return chain if chain[-1].filters else (*chain[:-1], Hop(chain[-1].direction, ("it",)))


def _check_labels(program: Program) -> None:
    """The engine would keep only the last colour of "red and green", or look for a thing that has both."""
    for labels in (program.head, program.values, *(hop.filters for chain in program.branches for hop in chain)):
        for one, other in combinations(dict.fromkeys(labels), 2):
            if one in KIND and KIND[one] == KIND.get(other):
                raise Refusal(f"No thing is both {one} and {other}. Name each thing on its own.")


def _missing(module: str) -> str:
    """Why a module left nothing to attend to."""
    role, argument = split(module)
    if role == "relate":
        return f"no thing is {next(words for words, way in MEANINGS.items() if way == argument)} that one"
    if role == "intersect":
        return "no thing lies in both places"
    if argument in KIND:
        before = {"shape": "a ", "cell": "at the "}.get(KIND[argument], "")
        return f"none of the things that it could mean is {before}{argument}"
    return 'it is not clear what "it" is, so name the thing' if role == "it" else "the picture is empty"
