"""Labels of different sorts that say the same: a boulder is a large rock, and a bearded man has a beard."""

from functools import cache

from scenehop.assets import read_table
from scenehop.language.lexicon import attributes, names
from scenehop.language.tables import VOCABULARY, listed


def definition(name: str) -> tuple[str, tuple[str, ...]] | None:
    """The plainer name and the attributes that say the same as a name: ("rock", ("large",)) for "boulder"."""
    return _definitions().get(names().canonical(name))


@cache
def _definitions() -> dict[str, tuple[str, tuple[str, ...]]]:
    rows = read_table(VOCABULARY / "definitions.tsv")
    return {name: (plain, tuple(listed(qualities))) for plain, qualities, defined in rows for name in listed(defined)}


def feature_of(attribute: str) -> str:
    """The thing that one has by having an attribute: "beard" for "bearded". Empty if there is none."""
    return _features().get(attributes().canonical(attribute), "")


def attribute_with(feature: str) -> str:
    """The attribute of whatever has a thing: "bearded" for "a beard" or "goatee". Empty if there is none."""
    having = {thing: attribute for attribute, thing in _features().items()}
    return next((having[each] for each in names().senses(feature) if each in having), "")


@cache
def _features() -> dict[str, str]:
    return {row[0]: row[1] for row in read_table(VOCABULARY / "features.tsv")}
