"""A command that cannot write says why, loses nothing, and works once it can."""

import errno
import os
from itertools import count
from pathlib import Path

import pytest
from studies import Person, change, every_byte, start, study

from scenehop.app.study.frozen import Frozen, freeze
from scenehop.cli import main


@pytest.fixture(params=[errno.ENOSPC, errno.EROFS], ids=["full", "read-only"])
def refused(request, monkeypatch, capsys):
    """Runs a command on a disk that takes only so many more files."""
    real = Path.open

    def refused(*arguments, after=0):
        files = count()

        def open(path, mode="r", *more, **options):
            if mode.strip("rb") and next(files) >= after:
                if request.param == errno.ENOSPC:
                    real(path, mode).close()  # the file is made, and writing to it fails
                raise OSError(request.param, os.strerror(request.param))
            return real(path, mode, *more, **options)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "open", open)
            assert main([*map(str, arguments)]) == 1
        assert f"{os.strerror(request.param)}: '" in capsys.readouterr().err  # with the place

    return refused


def test_the_last_report_stays_whole(make_study, refused):
    running = start(folder := make_study(kinds=["full"]))
    Person(running).finish()
    study("report", folder)
    Person(running).finish()
    before = every_byte(folder)
    refused("study", "report", folder, after=3)
    assert every_byte(folder) == before


def test_the_last_pilot_stays_whole(make_study, refused):
    study("pilot", folder := make_study(), "--participants", 1)
    before = every_byte(folder)
    refused("study", "pilot", folder, after=3)
    assert every_byte(folder) == before


def test_a_study_that_could_save_no_consent_is_not_served(make_study, refused):
    freeze(folder := make_study())
    refused("study", "serve", folder, "--port", 0)


def test_an_amendment_that_failed_reaches_the_data_sheet_the_next_time(make_study, refused):
    Person(start(folder := make_study())).begin()
    change(folder, texts={"debriefing": "Thanks!"})
    refused("study", "serve", folder, "--port", 0, "--amend", "a typo", after=1)
    assert not Frozen.open(folder).record.amendments
    assert len(freeze(folder, "a typo").record.amendments) == 1
    assert "Thanks!" in (folder / "data-sheet.md").read_text("utf-8")


def test_a_spaces_folder_can_be_written_again(tmp_path, refused):
    assert main(["space", str(tmp_path)]) == 0
    refused("space", tmp_path)
    assert main(["space", str(tmp_path)]) == 0
