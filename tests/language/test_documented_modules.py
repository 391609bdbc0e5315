import re
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).parents[2]


def is_runnable(module):
    try:
        spec = find_spec(module)
    except ModuleNotFoundError:
        return False
    if spec is None or spec.submodule_search_locations is None:
        return spec is not None
    return any(Path(folder, "__main__.py").exists() for folder in spec.submodule_search_locations)


def test_every_module_that_the_docs_say_to_run_exists():
    pages = [
        ROOT / "README.md",
        *ROOT.glob("docs/**/*.md"),
        *ROOT.glob("assets/**/*.tsv"),
        *ROOT.glob("assets/**/*.txt"),
    ]
    modules = {each for page in pages for each in re.findall(r"python3? -m ([\w.]*\w)", page.read_text("utf-8"))}
    assert "scenehop.language.derive" in modules
    assert [module for module in sorted(modules) if not is_runnable(module)] == []
