"""Follows docs/research.md as its reader would: saves each file, and runs each command."""

import re
import runpy
import shlex
import sys
from pathlib import Path

from scenehop.cli import main

PAGE = Path(__file__).parents[2] / "docs" / "research.md"


def test_the_page_leads_from_a_system_to_a_table_and_a_study(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.delitem(sys.modules, "mine", raising=False)
    page = PAGE.read_text("utf-8")
    for name, code in re.findall(r"Save this (?:one )?as `(\S+)`.*?```\w+\n(.*?)```", page, re.DOTALL):
        Path(name).write_text(code, "utf-8")
    for program, *arguments in map(shlex.split, "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).splitlines()):
        if program == "python":
            runpy.run_path(*arguments)
        else:
            assert main(arguments) == 0, capsys.readouterr().err
    del sys.modules["mine"]

    printed = capsys.readouterr().out
    assert len(Path("mine.py").read_text().splitlines()) <= 15
    assert printed.count("mine:rank minus scenehop") == 2 and "BRI" in printed
    assert float(re.search(r"Recall@50 +([\d.]+)", printed)[1]) > 50
    assert Path("differences.html").is_file()
    assert '"mine","scenehop"' in Path("report-simulated/comparisons.csv").read_text("utf-8")
