"""`scenehop edit`: an editor alone, from JSON lines to JSON lines."""

import argparse
import json
import sys
from io import BufferedReader
from typing import Any, cast


def add_command(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "edit",
        help="apply requests to graphs",
        description='Reads JSON lines {"graph", "request"} and writes one line {"graph", "absent", "confidence"} for '
        'each. A line that cannot be read is answered with {"error"}, and the command then ends with status 1.',
    )
    parser.add_argument("--editor", default="ise", help="ise (default), programs, a weights file or module:function")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from scenehop.editor.cases import answer, question
    from scenehop.editor.loading import edit_all, load_editor
    from scenehop.json_input import as_they_come, parsed

    editor, number, failed = load_editor(args.editor), 0, False
    for lines in as_they_come(cast(BufferedReader, sys.stdin.buffer)):
        questions = {}
        answers: dict[int, dict[str, Any]] = {}
        for line in lines:
            number += 1
            try:
                questions[number] = question(parsed(line))
            except ValueError as error:
                answers[number] = {"error": str(error)}
                if line.strip():
                    failed = True
                    print(f"scenehop: line {number}: {error}", file=sys.stderr)
                else:
                    answers[number] = {"error": "the line is empty"}
        for n, edit in zip(questions, edit_all(editor, list(questions.values())), strict=True):
            answers[n] = answer(edit)
        print("\n".join(json.dumps(answers[n]) for n in sorted(answers)), flush=True)
    return int(failed)
