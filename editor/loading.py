"""From the name of an editor to the editor, and from any editor to its Edits."""

from collections.abc import Sequence
from pathlib import Path
from threading import RLock

from scenehop.assets import ASSETS
from scenehop.editor import programs
from scenehop.editor.edit import Edit, Editor
from scenehop.errors import ScenehopError
from scenehop.graph import Graph
from scenehop.plugins import import_function, names_a_function

SHIPPED = ASSETS / "editor" / "ise.safetensors"

_loaded: dict[str, Editor] = {}
_loading = RLock()  # re-entrant, as a user's module may load ours to wrap it


def load_editor(spec: str | Path = "ise") -> Editor:
    """The editor "ise" or "programs", the one trained into a file, or a `module:function`. Each loads only once."""
    with _loading:
        if (name := str(spec)) not in _loaded:
            _loaded[name] = _load(name)
        return _loaded[name]


def edit_all(editor: Editor, questions: Sequence[tuple[Graph, str]]) -> list[Edit]:
    """An Edit for each graph and request, in one call if the editor has a `batch` method."""
    answers = editor.batch(questions) if hasattr(editor, "batch") else [editor(*each) for each in questions]
    for answer in answers:
        if not isinstance(answer, Edit | Graph):
            raise ScenehopError(
                f"An editor must return an Edit or a Graph, and this one gave a {type(answer).__name__}."
            )
    return [Edit(answer) if isinstance(answer, Graph) else answer for answer in answers]


def _load(spec: str) -> Editor:
    if spec == "programs":
        return programs.shipped()
    if spec != "ise" and Path(spec).is_file() and programs.holds(Path(spec)):
        return programs.load(Path(spec))
    if spec == "ise" or Path(spec).is_file():
        from scenehop.editor.ise.editor import IseEditor

        return IseEditor.load(SHIPPED if spec == "ise" else Path(spec))
    if not names_a_function(spec):
        raise ScenehopError(f"There is no editor {spec!r}. Give ise, programs, a weights file or module:function.")
    return import_function(spec, "editor")
