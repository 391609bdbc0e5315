import os
import shutil
import subprocess
import sys
import types
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pandas as pd
import pytest
import yaml
from studies import TALES, Person, call, change, every_byte, serving

from scenehop import Gallery, Graph, ScenehopError
from scenehop.app.space import host
from scenehop.app.study.frozen import DATA, Frozen, freeze
from scenehop.app.study.log import Log
from scenehop.app.study.remote import Remote
from scenehop.app.study.running import Study
from scenehop.cli import main
from scenehop.models.pretrained import best_device
from scenehop.scenes import photos

ROOT = Path(__file__).parents[2]
BUCKET = "ada/study-data"


def space(*arguments):
    return main(["space", *map(str, arguments)])


def as_on_a_space(folder):
    """The study as a Space has it after a restart."""
    folder.mkdir()
    (remote := Remote(folder, BUCKET)).pull(everything=True)
    return Study(Frozen.open(folder), Log(folder / DATA, remote.save))


@pytest.fixture
def stored(make_study, tmp_path):
    folder = make_study(questionnaires={"standard": []}, pictures={"count": 12})
    assert space(tmp_path / "out", "--study", folder, "--storage", BUCKET, "--yes") == 0
    return folder


def test_the_folder_is_a_whole_package_with_photos_that_tell_no_tales(gallery, tmp_path):
    out = tmp_path / "out"
    assert space(out, "--gallery", gallery) == 0
    settings = yaml.safe_load((out / "README.md").read_text("utf-8").split("---")[1])
    assert (settings["sdk"], settings["python_version"], settings["app_file"]) == ("gradio", "3.12.12", "app.py")
    assert (out / "requirements.txt").read_text() == (ROOT / "requirements.txt").read_text()
    script = "import scenehop.app.space.host, scenehop.assets, scenehop.editor.edit as e; print(e.__file__)"
    assert subprocess.check_output([sys.executable, "-BS", "-c", script], cwd=out, text=True).startswith(str(out))
    assert Gallery.open(out / "pictures.gallery").picture("photo-39.jpg").size == (160, 120)
    assert not [each for each in TALES if each in every_byte(out / "pictures.gallery")]
    assert not [each for each in (gallery.parent, ROOT) if str(each).encode() in every_byte(out)]
    assert space(out, "--gallery", "shapes") == 0
    assert not (out / "pictures.gallery").exists()


def test_a_plain_folder_of_photos_is_indexed_for_a_space_or_a_study(parser, staged_photos, make_study, tmp_path):
    assert space(tmp_path / "out", "--gallery", staged_photos) == 0
    copies = [Gallery.open(tmp_path / "out" / "pictures.gallery")]
    tasks = {"practice": {"start": "0.jpg", "target": "1.jpg"}, "listed": [{"start": "2.jpg", "target": "3.jpg"}]}
    copies.append(freeze(make_study(kinds=["full"], pictures={"gallery": str(staged_photos)}, tasks=tasks)).gallery)
    for copy in copies:
        assert [*copy.ids] == [f"{n}.jpg" for n in range(4)]
        assert not [each for each in (*TALES, b"longitude", bytes(staged_photos)) if each in every_byte(copy.folder)]


def test_a_model_that_is_only_on_this_machine_is_named_before_a_space_is_written(make_gallery, tmp_path, capsys):
    pictures = make_gallery({"a.jpg": Graph()}, embedding=str(tmp_path / "my-clip"))
    assert space(tmp_path / "out", "--gallery", pictures.folder) == 1
    assert "my-clip, which a Space cannot load" in capsys.readouterr().err


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    (tmp_path / "app.py").write_text("mine")
    assert space(tmp_path) == 1
    assert (tmp_path / "app.py").read_text() == "mine"


def test_photos_are_named_and_agreed_to_before_they_go_to_a_private_space(gallery, tmp_path, hub, capsys, monkeypatch):
    arguments = tmp_path, "--gallery", gallery, "--push", "ada/album"
    monkeypatch.setattr("builtins.input", lambda prompt: "")
    assert space(*arguments) == 1
    assert "40 photos" in capsys.readouterr().out
    assert not hub.spaces
    (tmp_path / ".env").write_text("a secret")
    assert space(*arguments, "--yes") == 0
    sent = hub.spaces["ada/album"]
    assert sent["private"]
    assert sent["files"].keys() == {p.relative_to(tmp_path).as_posix() for p in tmp_path.rglob("[!.]*") if p.is_file()}


def test_photos_never_go_to_a_public_space_unasked(gallery, tmp_path, hub):
    hub.spaces["ada/album"] = {"private": False, "files": {}}
    assert space(tmp_path, "--gallery", gallery, "--push", "ada/album", "--yes") == 1
    assert not hub.spaces["ada/album"]["files"]


@pytest.mark.parametrize(
    ("plan", "hardware"), [(["zero-a10g"], "zero-a10g"), (["zero-a10g", "cpu-basic"], "cpu-basic")]
)
def test_the_first_documented_command_works_on_a_free_and_on_a_paid_account(tmp_path, hub, plan, hardware):
    hub.hardware = set(plan)
    assert space(tmp_path, "--push", "ada/search") == 0
    assert hub.spaces["ada/search"]["hardware"] == hardware
    assert "app.py" in hub.spaces["ada/search"]["files"]


@pytest.mark.parametrize(
    ("more", "said"),
    [([], "30 days old"), (["--hardware", "t4-small"], "paid plan"), (["--hardware", "t5"], "t4-small")],
)
def test_a_space_that_the_plan_does_not_allow_is_named_before_the_study_is_uploaded(
    make_study, tmp_path, hub, capsys, more, said
):
    hub.hardware = set()
    assert space(tmp_path / "out", "--study", make_study(pictures={"count": 12}), "--push", "ada/study", "--yes", *more)
    error = capsys.readouterr().err
    assert said in error
    assert "network" not in error
    assert not hub.buckets


def test_the_token_for_a_study_is_asked_for_once_its_bucket_is_there(make_study, tmp_path, hub, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda prompt: "y")
    monkeypatch.setattr("sys.stdin", types.SimpleNamespace(isatty=lambda: True))
    monkeypatch.setattr("scenehop.cli.space.getpass", lambda prompt: f"hf_for_{min(hub.buckets)}")
    assert space(tmp_path / "out", "--study", make_study(pictures={"count": 12}), "--push", "ada/study") == 0
    assert hub.spaces["ada/study"]["secrets"] == {"HF_TOKEN": f"hf_for_{BUCKET}"}


def test_a_studys_space_is_public_and_holds_nothing_of_it(make_study, tmp_path, hub, monkeypatch):
    folder = make_study(title="Our secret title", pictures={"count": 12})
    monkeypatch.setenv("SCENEHOP_SPACE_TOKEN", "hf_narrow")
    assert space(tmp_path / "out", "--study", folder, "--push", "ada/study", "--yes") == 0
    sent, frozen = hub.spaces["ada/study"], Frozen.open(folder)
    assert (sent["private"], hub.buckets[BUCKET]["private"], sent["secrets"]) == (
        False,
        True,
        {"HF_TOKEN": "hf_narrow"},
    )
    public = b"".join(sent["files"].values()) + every_byte(tmp_path / "out")
    secrets = [
        frozen.design.recruiting.completion_code,
        "987654321",
        "secret title",
        "photo-0",
        "scripted_",
        str(tmp_path),
    ]
    assert not [secret for secret in secrets if secret.encode() in public]
    assert not [each for each in TALES if each in b"".join(hub.files(BUCKET).values())]
    assert main(["study", "serve", str(folder), "--port", "0"]) == 1

    leaving = Person(study := as_on_a_space(tmp_path / "space"), PROLIFIC_PID="5f00aa").begin()
    leaving.do("ask", request="add my-secret")
    staying, restarts = Person(study).finish().progress.id, sent["restarts"]
    assert main(["study", "report", str(folder)]) == 0
    assert set(pd.read_csv(folder / "report" / "scores.csv").participant) == {staying}
    assert main(["study", "withdraw", str(folder), "5f00aa"]) == 0
    assert sent["restarts"] == restarts + 1
    leaving.do("ask", request="add a cat")  # the Space has not gone down yet, and sends the whole log again
    assert as_on_a_space(tmp_path / "restarted").log.ids() == [staying]
    left = b"".join(hub.files(BUCKET).values()) + every_byte(folder) + every_byte(tmp_path / "restarted")
    assert b"my-secret" not in left
    assert b"5f00aa" not in left


def test_a_space_that_is_killed_and_wiped_resumes_from_its_storage(stored, tmp_path, hub):
    # The checkout's package, whose compiled kernels are cached, stands in for the folder's.
    command = "-c", f"import runpy; runpy.run_path({str(tmp_path / 'out' / 'app.py')!r})"
    settings = os.environ | {"SPACE_ID": "ada/study", "GRADIO_SERVER_NAME": "127.0.0.1", "GRADIO_SERVER_PORT": "0"}
    with serving(*command, env=settings | {"TMPDIR": str(tmp_path)}) as (_, url), httpx.Client(base_url=url) as client:
        stamp = ""
        for action in ({"do": "consent"}, {"do": "begin"}, {"do": "ask", "request": "add a whale"}):
            stamp = call(client, "token", action, stamp)["stamp"]
    again = Person(as_on_a_space(tmp_path / "restarted"), "token")
    again.do("show")
    assert (again.stamp, again.search.session.turns[0].request) == (stamp, "add a whale")


def test_many_participants_share_uploads_and_none_is_answered_before_theirs(stored, tmp_path, hub):
    study = as_on_a_space(tmp_path / "space")

    def join(_):
        id = Person(study).begin().progress.id
        return hub.content(hub.buckets[BUCKET]["files"][f"data/events/{id}.jsonl"]).count(b"\n")

    before = hub.batches
    with ThreadPoolExecutor(20) as threads:
        assert list(threads.map(join, range(20))) == [2] * 20
    assert hub.batches - before < 20
    person, hub.refusing = Person(study).begin(), True
    with pytest.raises(ScenehopError, match="Nothing is lost"):
        person.do("give_up")
    hub.refusing = False
    assert person.do("give_up").stage == "ready"


@pytest.mark.parametrize("fault", ["none named", "no token", "refusing", "public", "gone", "empty"])
def test_a_study_refuses_to_start_without_private_lasting_storage(hub, monkeypatch, fault):
    hub.buckets[BUCKET], hub.refusing = {"private": fault != "public", "files": {}}, fault == "refusing"
    if fault == "no token":
        monkeypatch.delenv("HF_TOKEN")
    with pytest.raises(
        SystemExit, match=r"will not start.*" + {"public": "private", "no token": "HF_TOKEN"}.get(fault, "")
    ):
        host.serve_study({"none named": None, "gone": "ada/gone"}.get(fault, BUCKET))


def test_pushing_again_can_neither_change_the_design_nor_set_a_log_back(stored, tmp_path, hub, capsys):
    person = Person(as_on_a_space(tmp_path / "space")).begin()
    change(stored, limits={"turns": 3})
    assert main(["study", "pilot", str(stored), "--participants", "1"]) == 0  # this machine knows of no data yet
    assert space(tmp_path / "out", "--study", stored, "--storage", BUCKET, "--yes") == 1
    assert "`limits.turns` was 8" in capsys.readouterr().err
    person.do("give_up")
    Remote.of(stored).push([])
    assert hub.files(BUCKET)[f"data/events/{person.progress.id}.jsonl"].count(b"\n") == 3


def test_a_failed_push_can_be_made_again_and_an_amendment_reaches_the_space(stored, tmp_path, hub):
    arguments = tmp_path / "out", "--study", stored, "--yes", "--push"
    hub.spaces["ada/taken"] = {"private": True, "files": {}}
    assert space(*arguments, "ada/taken") == 1
    assert space(*arguments, "ada/free") == 0
    Person(as_on_a_space(tmp_path / "space")).begin()
    change(stored, texts={"debriefing": "Thanks!"})
    assert space(*arguments, "ada/free", "--amend", "a typo") == 0
    assert hub.spaces["ada/free"]["restarts"] == 1
    assert as_on_a_space(tmp_path / "restarted").design.texts.debriefing == "Thanks!"


def test_a_space_keeps_the_weights_that_its_study_began_with(make_study, tmp_path, shipped):
    folder = make_study(conditions=[{"name": "graphs"}], pictures={"count": 12})
    arguments = tmp_path / "out", "--study", folder, "--storage", BUCKET, "--yes"
    first = shipped.read_bytes()
    assert space(*arguments) == 0
    Person(as_on_a_space(tmp_path / "space"), "token").begin()
    shipped.write_bytes(b"the weights of an upgrade")
    for n, mishap in enumerate([freeze, lambda folder: shutil.rmtree(folder / "frozen" / "editors")]):
        mishap(folder)  # at first this machine knows of no data, and so takes the new weights
        assert space(*arguments) == 0
        frozen = (study := as_on_a_space(tmp_path / f"restart {n}")).frozen
        assert frozen.editor(frozen.design.conditions[0]).file.read_bytes() == first
        (person := Person(study, "token")).do("show")
        person.do("ask", request="add a cube")
        assert person.events[-1]["versions"] == person.events[1]["versions"]


def test_an_editors_requirements_are_read_as_people_save_them(make_study, tmp_path, capsys):
    folder = make_study(pictures={"count": 12})
    (folder / "requirements.txt").write_bytes("mine==1\r\n".encode("utf-16"))
    assert space(tmp_path / "out", "--study", folder) == 1
    assert "requirements.txt is not in UTF-8" in capsys.readouterr().err
    (folder / "requirements.txt").write_bytes("mine==1\r\n".encode("utf-8-sig"))
    assert space(tmp_path / "out", "--study", folder) == 0
    assert (tmp_path / "out" / "requirements.txt").read_text("utf-8").splitlines()[-1] == "mine==1"


def test_another_studys_bucket_is_not_taken_over(stored, tmp_path):
    (stored / "remote.json").unlink()
    assert space(tmp_path / "out", "--study", stored, "--storage", BUCKET, "--yes") == 1


@pytest.mark.parametrize(("quota", "device"), [(1, "cuda"), (0, "cpu")])
def test_on_zerogpu_a_photo_is_read_on_the_gpu_while_the_quota_lasts(monkeypatch, make_gallery, quota, device):
    def gpu(duration):
        def run(function, *arguments):
            if not quota:
                raise RuntimeError("You have exceeded your GPU quota")
            with monkeypatch.context() as forked:
                forked.setenv(host.DEVICE, os.environ[host.DEVICE])
                return function(*arguments)

        return lambda function: lambda *arguments: run(function, *arguments)

    monkeypatch.setitem(sys.modules, "spaces", types.SimpleNamespace(GPU=gpu))
    monkeypatch.setenv("SPACES_ZERO_GPU", "true")
    monkeypatch.setenv(host.DEVICE, "")
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr(photos, "parse_upload", lambda data, gallery: best_device().type)
    assert host._photo_parser()(b"a photo", make_gallery({"a": Graph()})) == device
    assert best_device().type == "cpu"  # where every turn runs
