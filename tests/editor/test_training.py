import json
import random
from itertools import count
from pathlib import Path

import pytest
import torch
from graphs import scene
from safetensors.torch import load_file, save_file

from scenehop import Edit, Object, ScenehopError
from scenehop.cli import main
from scenehop.editor.cases import Case, Target
from scenehop.editor.ise import weights
from scenehop.editor.ise.editor import IseEditor
from scenehop.editor.ise.encoder import Config
from scenehop.editor.loading import SHIPPED, load_editor
from scenehop.editor.reinforce import advantages, reinforce_loss
from scenehop.editor.requests import sequels
from scenehop.editor.requests.captions import description, read_captions
from scenehop.editor.requests.dice import Dice
from scenehop.editor.requests.draft import Draft
from scenehop.editor.requests.templates import Templates
from scenehop.editor.training import examples, loop, supervised
from scenehop.editor.training.loop import Schedule
from scenehop.editor.training.reward import binary_reward, ged_reward, reinforce

SAMPLE = Path(__file__).parents[1] / "samples" / "editor-1"
ZAP = Case(scene("dog", "cat"), "zap the dog", (Target(scene("dog/frozen", "cat")),))


@pytest.fixture(autouse=True)
def short_chunks(monkeypatch):
    monkeypatch.setattr(examples, "BATCHES", 2)


@pytest.fixture
def zap(tmp_path):
    line = {"graph": ZAP.graph.to_dict(), "request": ZAP.request, "targets": [ZAP.targets[0].graph.to_dict()]}
    (tmp_path / "zap.jsonl").write_text(json.dumps(line))
    return str(tmp_path / "zap.jsonl")


def test_every_template_makes_a_request_and_a_draft():
    templates, rng = Templates.shipped(), random.Random(0)
    for line in (line for section in templates.sections for line in section.lines):
        request, notation = (filled := templates.fill(line, rng)).split("::")
        assert not set("${}|~") & set(filled), line
        assert Draft.parse(request, notation, "test").case().request, line


def test_a_caption_keeps_its_own_words_and_direction(tmp_path):
    (tmp_path / "c.csv").write_text(
        "caption,scene_graph\n"
        'two cars covered with snow .,"( snow , cover , cars ) , ( cars , is , 2 )"\n'
        'a lot of sheep in a field,"( sheep , in , field )"\n'
    )
    covered, lossy = (description(*each) for each in read_captions(tmp_path / "c.csv"))
    assert covered.case().targets[0].graph == scene("car/2", "snow", relations=[(0, "covered with", 1)])
    assert lossy is None


def test_an_interrupted_run_resumes_to_the_same_weights(tiny_base, tmp_path, monkeypatch):
    def train(name, seed="0"):
        command = ["train", "--base", str(tiny_base), "--steps", "6", "--batch", "4", "--seed", seed]
        return main([*command, "--out", str(tmp_path / name)])

    calls, loss = count(), supervised.supervised_loss

    def interrupted(*arguments):
        if next(calls) == 5:
            raise KeyboardInterrupt
        return loss(*arguments)

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(supervised.pretrained, "best_device", lambda: torch.device("cpu"))  # a GPU sums in any order
    assert train("whole") == 0
    monkeypatch.setattr(supervised, "supervised_loss", interrupted)
    assert train("resumed") == 130
    assert train("resumed", seed="1") == 1  # the checkpoint is another run's
    assert train("resumed") == 0
    assert next(calls) == 8
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "whole").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["resumed", "whole"]


@pytest.mark.parametrize("options", [[], ["--separate"], ["--separate", "--rebuild"], ["--no-copy"]])
def test_each_design_learns_a_request_and_serves_it_from_its_file(tiny_base, tmp_path, zap, monkeypatch, options):
    monkeypatch.setattr(supervised, "RATE", 5e-4)
    command = ["train", "--base", str(tiny_base), "--requests", zap, "--as-is", "--steps", "30", "--batch", "1"]
    assert main([*command, *options, "--out", str(tmp_path / "out")]) == 0
    assert load_editor(tmp_path / "out")(ZAP.graph, ZAP.request).graph == ZAP.targets[0].graph


def test_fine_tuning_teaches_the_shipped_editor_a_new_word_and_label(ise, tmp_path, zap):
    assert ise(ZAP.graph, ZAP.request).graph != ZAP.targets[0].graph
    command = ["train", "--from", "ise", "--requests", zap, "--steps", "60", "--batch", "4"]
    assert main([*command, "--out", str(tmp_path / "mine")]) == 0
    mine = load_editor(tmp_path / "mine")
    assert mine(ZAP.graph, ZAP.request).graph == ZAP.targets[0].graph
    assert mine(scene("bed", "lamp"), "without the lamp").graph == scene("bed")


def test_training_never_overwrites_an_editor(tmp_path, capsys):
    (tmp_path / "mine").write_text("precious")
    assert main(["train", "--out", str(tmp_path / "mine")]) == 1
    assert "exists" in capsys.readouterr().err
    assert (tmp_path / "mine").read_text() == "precious"


def test_a_partly_right_edit_earns_strictly_between_nothing_and_all():
    case = Case(scene("dog", "bed"), "", (Target(scene("cat", "bed", "hat/red")),), absent=("car",))

    def earned(*things, absent=()):
        return ged_reward(case, Edit(scene(*things), absent))

    assert earned("cats", "bed", "hat/red", absent=("car",)) == 1
    assert earned("dog", "bed") == earned("dog", "bed", absent=("bus",)) == 0
    assert 0 < earned("cat", "bed") < earned("cat", "bed", "hat") < earned("cat", "bed", "hat/red") < 1
    assert 0 < earned("dog", "bed", absent=("car",)) < 1
    assert earned("cat", "bed", absent=("bus",)) < earned("cat", "bed")
    assert binary_reward(case, Edit(scene("cat", "bed", "hat/red"))) == 0


def test_reinforce_pushes_towards_the_better_samples_of_each_example():
    rewards, log_probs = torch.tensor([[1.0, 0.0, 0.5], [0.7, 0.7, 0.7]]), torch.zeros(2, 3, requires_grad=True)
    torch.testing.assert_close(advantages(rewards), torch.tensor([[0.75, -0.75, 0], [0, 0, 0]]))
    reinforce_loss(log_probs, rewards).backward()
    assert log_probs.grad[0, 0] < 0 < log_probs.grad[0, 1]


def test_the_ged_reward_alone_teaches_an_edit_from_a_pair_of_graphs(tiny_base):
    removal = Case(scene("dog", "cat"), "zap", (Target(scene("dog")),))
    idle = Case(scene("tree"), "hello", (Target(scene("tree")),))
    model = supervised.prepare(Config(str(tiny_base), labels=("on",), decoder_width=32), [], 0)
    assert IseEditor(model.eval())(removal.graph, "zap").graph != scene("dog")
    reinforce(model, lambda _: idle, lambda _: removal, ged_reward, Schedule(40, 8, 2e-3, workers=0))
    assert IseEditor(model)(removal.graph, "zap").graph == scene("dog")


def test_a_stored_editor_of_the_first_format_still_answers(monkeypatch):
    monkeypatch.chdir(SAMPLE)  # its base is the folder beside it
    assert IseEditor.load(Path("editor.safetensors"))(ZAP.graph, ZAP.request).graph == ZAP.targets[0].graph


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.write_bytes(SHIPPED.read_bytes()[:99_999]), "damaged"),
        (lambda path: save_file({"x": torch.zeros(1)}, path), "not written by"),
        (lambda path: save_file({}, path, {"scenehop-ise": '{"format": 99}'}), "newer"),
        (lambda path: weights.write(path, load_file(SHIPPED), {}), "does not hold"),
    ],
)
def test_a_damaged_or_newer_file_is_refused_clearly(tmp_path, damage, cause):
    damage(tmp_path / "editor")
    with pytest.raises(ScenehopError, match=cause):
        load_editor(tmp_path / "editor")


def test_half_of_a_description_becomes_a_request_about_the_other_half():
    whole, seen = Draft.parse("a small boat under a bridge", "+boat[small], +bridge, 0 under 1", "start"), set()
    dice = Dice(Templates.shipped(), random.Random(0))
    for _ in range(60):
        sequels.halve(draft := whole.copy(), [], dice)
        case = draft.case()
        asked, target = [part for part in case.earlier.newest if isinstance(part, Object)], case.targets[0].graph
        said = case.request.rpartition("under ")[2]
        ends = {each.subject if said == "a bridge" else each.object for each in target.relations}
        assert ends == {item.id for item in asked} and not case.graph.relations and case.meant.leans
        seen.add((said, len(asked) > 1))
    assert seen == {("a bridge", False), ("a bridge", True), ("it", False)}
