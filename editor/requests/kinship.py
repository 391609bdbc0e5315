"""How names stand to one another."""

from functools import lru_cache

from scenehop.language import lexicon
from scenehop.language.words import stems

SETTINGS = {"setting", "time of day", "season", "weather"}  # families


@lru_cache(100_000)
def family(name: str) -> str:
    """The broadest word for a name, such as "animal" or "time of day"; the name itself if the lexicon has none."""
    senses = lexicon.names().senses(name)
    return next((each for each in senses if each in ("time of day", "season", "event")), senses[-1])


def related(a: str, b: str) -> bool:
    names = lexicon.names()
    return names.is_a(a, b) or names.is_a(b, a) or bool(stems(a) & stems(b))
