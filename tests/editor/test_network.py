import random

import pytest
import torch
from graphs import graphs, scene
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoModel

from scenehop import Graph
from scenehop.editor.ise import base
from scenehop.editor.ise.decoding import expand, sample
from scenehop.editor.ise.editor import IseEditor
from scenehop.editor.ise.encoder import Config, Tokens, stack
from scenehop.editor.ise.extended import Kind, Node, collapse, with_absent_things_deleted
from scenehop.editor.ise.model import Memory
from scenehop.editor.ise.oracle import InexpressibleError, by_difference, changes
from scenehop.editor.ise.reading import Column
from scenehop.editor.loading import SHIPPED
from scenehop.editor.measuring.judge import is_right
from scenehop.editor.requests.templates import Templates
from scenehop.editor.training.supervised import prepare, teacher_of
from scenehop.language.spelling import respell
from scenehop.language.words import gerund
from scenehop.models import pretrained


@pytest.fixture(scope="module")
def exact():
    return IseEditor.load(SHIPPED, torch.device("cpu"), torch.float32)


def outcome(edit):
    return edit.graph, edit.absent, edit.kept, [each.graph for each in edit.alternatives]


def test_an_untrained_encoder_reads_a_request_as_transformers_does():
    model = base.untrained(Config()).eval()
    reading = teacher_of(model.config).reader.read(Graph(), "a girl instead of the boy")
    tokens = Tokens(*(each.long() for each in stack([reading])))
    bert = AutoModel.from_pretrained(pretrained.fetch(pretrained.MINILM))
    expected = bert(tokens.columns[..., Column.PIECE]).last_hidden_state
    torch.testing.assert_close(model.encoder(tokens), expected, atol=1e-4, rtol=1e-4)


def test_one_edit_in_numpy_equals_a_batch_in_torch(exact, generated):
    questions = [(case.graph, case.request) for case in generated[:60]]
    for question, batched in zip(questions, exact.batch(questions), strict=True):
        single = exact(*question)
        assert outcome(single) == outcome(batched)
        assert single.confidence == pytest.approx(batched.confidence, abs=1e-3)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_gives_the_answers_of_the_cpu(exact, generated):
    questions = [(case.graph, case.request) for case in generated[:200]]
    expected = [outcome(edit)[:3] for edit in exact.batch(questions)]
    cuda = IseEditor.load(SHIPPED, torch.device("cuda"), torch.float32)
    assert [outcome(edit)[:3] for edit in cuda.batch(questions)] == expected
    assert [outcome(cuda(*question))[:3] for question in questions] == expected


def test_training_sees_the_probabilities_that_decoding_does(exact, generated):
    for case in [case for case in generated if not case.graph.objects][:20]:
        memory = exact.encode([exact.reader.read(case.graph, case.request)])
        (found,) = expand(exact.model, memory)
        assert exact.model(memory, torch.tensor([found.steps])).sum().exp() == pytest.approx(found.confidence, abs=1e-3)


@pytest.mark.parametrize("options", [{"converses": True}, {"rebuild": True}])
def test_the_oracles_steps_lead_to_the_target(generated, options):
    teacher, rng, right = (
        teacher_of(Config(labels=tuple(Templates.shipped().lists["label"]), **options)),
        random.Random(0),
        [],
    )
    for case in (case for case in generated if len(list(case.graph.parts())) < 16 or "rebuild" not in options):
        reading = teacher.reader.read(case.graph, case.request, case.earlier)
        try:
            steps = teacher.oracle.steps(reading, teacher.nodes(case, case.targets[0]), rng)
        except InexpressibleError:
            right.append(False)
        else:
            source = Graph() if "rebuild" in options else case.graph
            right.append(is_right(case, collapse(source, teacher.oracle.slots.nodes(reading, steps))))
    assert sum(right) / len(right) > 0.97  # the rest are mostly typing slips in a word that must be copied


@pytest.mark.parametrize(
    ("verbatim", "text", "target"),
    [
        (True, "boy swing bat", scene("boy", "bat", relations=[(0, "swing", 1)])),
        (False, "the boy swings a bat", scene("boy", "bat", relations=[(0, "swinging", 1)])),
        (False, "make the bat string", scene("boy", "bat/string")),
    ],
)
def test_a_label_that_only_ends_like_a_gerund_is_not_made_one(verbatim, text, target):
    teacher, source = teacher_of(Config(verbatim=verbatim)), scene("boy", "bat")
    reading = teacher.reader.read(source, text)
    steps = teacher.oracle.steps(reading, changes(source, target), random.Random(0))
    assert collapse(source, teacher.oracle.slots.nodes(reading, steps)).graph == target


def test_a_relation_of_a_thing_to_itself_is_not_trained_on(tiny_base):
    teacher, dog = teacher_of(Config(str(tiny_base))), scene("dog")
    nodes = changes(dog, scene("dog", relations=[(0, "licking", 0)]))
    with pytest.raises(InexpressibleError):
        teacher.oracle.steps(teacher.reader.read(dog, "the dog licking itself"), nodes, random.Random(0))


@pytest.fixture(scope="module")
def untrained(tiny_base):
    return IseEditor(prepare(Config(str(tiny_base)), [], 0).cpu().eval())


@settings(max_examples=20)
@given(graphs(labels=st.sampled_from(["dog", "red car", "on", "?", "猫"])), st.text(max_size=30))
def test_whatever_the_network_chooses_the_edit_is_valid(untrained, graph, text):
    reading = untrained.reader.read(graph, f"{text} dog")
    memory = Memory(*(each.repeat_interleave(6, 0) for each in untrained.encode([reading])))
    sampled = [untrained.edit(reading, steps) for steps in sample(untrained.model, memory).tolist()]
    for edit in [*sampled, untrained(graph, text), *untrained.batch([(graph, text)])]:
        assert Graph.from_dict(edit.graph.to_dict()) == edit.graph
        assert set(edit.kept) <= set(graph.parts()) & set(edit.graph.parts())
        assert 0 <= edit.confidence <= 1


def test_slips_are_mended_and_rare_words_are_not(ise):
    assert [respell(word) for word in ("girafe", "umbrela", "tabel", "insted")] == [
        "giraffe",
        "umbrella",
        "table",
        "instead",
    ]
    rare = ["wombat", "parka", "marmoset", "trowel", "kilt", "sconce"]
    assert [respell(word) for word in rare] == rare
    assert ise.reader.read(scene("girafe"), "no girafe").words == ["no", "girafe"]


def test_verbs_take_their_ing_form():
    forms = {"sits on": "sitting on", "ride": "riding", "lies": "lying", "watches": "watching", "sing": "singing"}
    assert {verb: gerund(verb) for verb in forms} == forms


@pytest.mark.parametrize(
    ("request_", "total", "step"), [("two more ducks", "7", "more 2"), ("take one away", "4", "fewer 1")]
)
def test_a_count_is_reached_by_the_difference_that_was_said(request_, total, step):
    source, target = scene("duck/5/white"), scene(f"duck/white/{total}")
    edit = collapse(source, by_difference(changes(source, target), request_))
    assert (edit.graph, edit.steps[-1].label) == (target, step)
    assert by_difference(changes(source, target), f"{total} ducks, not 1 or 2") == changes(source, target)


def test_a_thing_that_is_called_absent_but_is_there_is_deleted_unless_it_is_edited():
    graph = scene("dog", "dog", "tree")
    absences = [Node(Kind.ABSENT, label="dog"), Node(Kind.ABSENT, label="cat")]
    edit = collapse(graph, with_absent_things_deleted(graph, absences))
    assert ([item.name for item in edit.graph.objects], edit.ruled_out, edit.absent) == (["tree"], ("dog",), ("cat",))
    keeping = [Node(Kind.KEEP, graph.objects[:1]), *absences]
    assert with_absent_things_deleted(graph, keeping) == keeping
