import json
import subprocess
import sys

import pytest
from graphs import scene

from scenehop import Picture
from scenehop.cli import main
from scenehop.scenes.annotations.own import to_line

LINES = "".join(f"{to_line(Picture(f'{name}.jpg', scene(name, 'park')))}\n" for name in ("boy", "girl", "dog"))


@pytest.fixture
def gallery(tmp_path, capsys):
    (tmp_path / "graphs.jsonl").write_text(LINES)
    assert main(["index", str(tmp_path / "graphs.jsonl"), "--out", str(tmp_path / "park")]) == 0
    assert capsys.readouterr().out == f"3 pictures are in the gallery {tmp_path / 'park'}\n"
    return str(tmp_path / "park")


def test_export_gives_back_what_was_indexed(gallery, capsys):
    assert main(["export", gallery]) == 0
    assert capsys.readouterr().out == LINES


def test_search_takes_turns_with_the_shipped_editor(gallery, capsys):
    assert main(["search", gallery, "--start", "boy.jpg", "a girl instead of the boy", "no people", "--json"]) == 0
    assert [json.loads(line)["shown"] for line in capsys.readouterr().out.splitlines()] == ["girl.jpg", "dog.jpg"]


def test_search_takes_anyones_editor_and_says_what_is_missed(gallery, capsys):
    assert main(["search", gallery, "+cat", "--editor", "graphs:scripted"]) == 0
    assert "No picture has a cat; the nearest has a dog." in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["search", "{}", "--start", "nope", "a dog"], "no picture 'nope'"),
        (["search", "{}", ""], "Say what"),
        (["search", "{}"], "Add a request"),
        (["search", "holiday.gallery", "a dog"], "no gallery or folder"),
        (["index", "nothing.json"], "does not exist"),
    ],
)
def test_a_mistake_gets_one_clear_line(gallery, capsys, arguments, cause):
    assert main([each.format(gallery) for each in arguments]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_help_loads_no_heavy_library():
    code = "import sys, scenehop.cli\ntry: scenehop.cli.main(['--help'])\nfinally: print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "scenehop.cli.search" in loaded
    assert not {"numpy", "torch", "gradio", "faiss"} & {*loaded}
