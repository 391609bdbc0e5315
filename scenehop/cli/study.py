"""`scenehop study`: from a design to a link for participants, and from their logs to a report."""

import argparse
import os
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scenehop.cli.serve import add_address
from scenehop.errors import ScenehopError

if TYPE_CHECKING:
    from scenehop.app.study.frozen import Frozen


def add_command(commands: Any) -> None:
    parser = commands.add_parser("study", help="run a user study", description="Runs a user study of the search.")
    steps = parser.add_subparsers(title="steps", metavar="STEP", required=True)

    def step(run: Any, help: str) -> argparse.ArgumentParser:
        parser = steps.add_parser(run.__name__, help=help, description=f"{help[0].upper()}{help[1:]}.")
        parser.add_argument("folder", type=Path, metavar="DIR", help="the study's folder")
        parser.set_defaults(run=run)
        return parser

    step(init, "write a design that runs as it is, and a data sheet for an ethics board")
    parser = step(pilot, "run simulated participants, in place of the last pilot's")
    parser.add_argument("--participants", type=int, default=6, metavar="N", help="default: 6")
    parser = step(serve, "serve the study to participants")
    add_address(parser)
    parser.add_argument("--preview", action="store_true", help="try it yourself: nothing is kept")
    add_amend(parser)
    step(people, "list the participants with their recruiter's ids and how far they came, as CSV")
    parser = step(withdraw, "erase one participant, here and in the Space's storage")
    parser.add_argument("who", metavar="ID", help="the participant's id, or the recruiter's id for them")
    parser = step(report, "write the results as CSV files and one page")
    parser.add_argument("--pilot", action="store_true", help="of the pilot (the default until someone takes part)")
    parser.add_argument(
        "--exclude", nargs="+", default=[], metavar="ID", help="leave these out, as `withdraw` names them"
    )


def add_amend(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--amend", metavar="REASON", help="accept changed texts in a study that has data")


def init(args: argparse.Namespace) -> None:
    from scenehop.app.study.paperwork import DATA_SHEET, FILE, start_study

    start_study(args.folder)
    print(f"Wrote {args.folder / FILE} and {args.folder / DATA_SHEET}. Next: scenehop study pilot {args.folder}")


def pilot(args: argparse.Namespace) -> None:
    from scenehop.app.study.frozen import rehearsal
    from scenehop.app.study.pilot import findings, run_pilot

    if args.participants < 1:
        raise ScenehopError("--participants takes a number from 1.")
    searches = run_pilot(frozen := rehearsal(args.folder), args.participants)
    print(f"{args.participants} simulated participants took part.", *findings(frozen.design, searches), sep="\n")
    print(f"Next: scenehop study report {args.folder}")


def serve(args: argparse.Namespace) -> None:
    from scenehop.app import address

    if os.environ.get("SPACE_ID") and not args.preview:
        raise ScenehopError("A Space's disk is wiped on restart. Make a study's Space with `scenehop space --study`.")
    host, port = address.choose(args.host, args.port)

    from scenehop.app.study.frozen import DATA, claimed, freeze, rehearsal
    from scenehop.app.study.log import Log
    from scenehop.app.study.page import Page
    from scenehop.app.study.remote import Remote
    from scenehop.app.study.running import Study

    if (remote := Remote.of(args.folder)) and not args.preview:
        raise ScenehopError(
            f"This study gathers its data in the bucket {remote.bucket}. To try it here, add --preview."
        )
    frozen = rehearsal(args.folder) if args.preview else freeze(args.folder, args.amend)
    with claimed(args.folder), tempfile.TemporaryDirectory() as scratch:
        log = Log(Path(scratch) if args.preview else args.folder / DATA)
        log.check()
        page = Page(Study(frozen, log), args.preview).launch(host, port)
        print(f"The {'preview' if args.preview else 'study'} is at {page.local_url}  (Ctrl+C stops it)", flush=True)
        page.block_thread()


def people(args: argparse.Namespace) -> None:
    import pandas as pd

    from scenehop.app.study.results import Results
    from scenehop.app.study.spreadsheet import as_csv

    results = Results(_with_data(args.folder))
    status = results.exclusions | {each.id: "finished" for each in results.people if each.finished}
    status |= {id: f"finished, but {reason}" for id, reason in results.exclusions.items() if status[id] == "finished"}
    rows = [
        {"participant": id, **results.log.person(id)["recruiter"], "status": status[id]} for id in results.log.ids()
    ]
    columns = ["participant", *results.design.recruiting.parameters, "status"]
    sys.stdout.buffer.write(as_csv(pd.DataFrame(rows, columns=columns)))


def withdraw(args: argparse.Namespace) -> None:
    from scenehop.app.study import withdrawal

    erased = withdrawal.withdraw(args.folder, args.who)
    print(f"Erased {', '.join(erased)}, and any report that held them. Delete the copies that you made yourself.")


def report(args: argparse.Namespace) -> None:
    from scenehop.app.study.frozen import DATA, Frozen
    from scenehop.app.study.log import Log
    from scenehop.app.study.report import write_report
    from scenehop.app.study.results import Results

    frozen = Frozen.open(args.folder) if args.pilot else _with_data(args.folder)
    results = Results(frozen, simulated=args.pilot or not Log(args.folder / DATA).ids(), exclude=args.exclude)
    page, who = write_report(results), "Simulated participants" if results.simulated else "Participants"
    print(f"{who}: {len(results.included)} counted, {len(results.exclusions)} excluded. The report is {page}")
    for failures in results.failures.values():
        print(f"{len(failures)} request(s) failed. The first: {failures[0]}")
    if results.changed:
        print(f"The search changed during this study: {', '.join(results.changed)}. See versions.csv beside it.")


def _with_data(folder: Path) -> "Frozen":
    from scenehop.app.study.frozen import Frozen
    from scenehop.app.study.remote import Remote

    if remote := Remote.of(folder):
        remote.pull()
    return Frozen.open(folder)
