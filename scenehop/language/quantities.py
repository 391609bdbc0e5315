"""Attributes that say how many: "two", "a dozen", "lots of", "3 or more"."""

import re
from functools import lru_cache

MANY = 5  # the count that "many" stands for in a picture

_NUMBER_WORDS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty"
)
_NUMBERS = {word: number for number, word in enumerate(_NUMBER_WORDS.split(), 1)}
_NUMBERS |= {"single": 1, "pair": 2, "couple": 2, "dozen": 12}
_VAGUE = {"more": "more", "fewer": "fewer", "less": "fewer"}
_VAGUE |= dict.fromkeys(["many", "several", "multiple", "lots", "lots of", "a lot", "a lot of", "numerous"], "many")
_LIMITS = {  # each wording, with the limit that it sets and what to add to its number
    "at least #": ("at least", 0), "# or more": ("at least", 0), "#+": ("at least", 0), "more than #": ("at least", 1),
    "no fewer than #": ("at least", 0), "no less than #": ("at least", 0), "# at least": ("at least", 0),
    "at most #": ("at most", 0), "up to #": ("at most", 0), "no more than #": ("at most", 0),
    "not more than #": ("at most", 0), "# or fewer": ("at most", 0), "# or less": ("at most", 0),
    "# at most": ("at most", 0), "fewer than #": ("at most", -1), "less than #": ("at most", -1),
    "#": ("", 0), "exactly #": ("", 0),
}  # fmt: skip
_NUMBER = re.compile(rf"\b(?:a )?(\d{{1,3}}|{'|'.join(_NUMBERS)})\b")


@lru_cache(100_000)
def quantity(attribute: str) -> str | None:
    """Gives "3", "at least 3", "at most 2", "many", "more" or "fewer" for a quantity, however it is written."""
    words = attribute.casefold()
    found = _NUMBER.search(words)
    if not found or (wording := _NUMBER.sub("#", words)) not in _LIMITS:
        return _VAGUE.get(words)
    limit, offset = _LIMITS[wording]
    return f"{limit} {max((_NUMBERS.get(found[1]) or int(found[1])) + offset, 0)}".lstrip()


def count(attribute: str) -> int:
    """How many things an object with this attribute stands for, at the least; 0 if it does not say."""
    amount = (quantity(attribute) or "").removeprefix("at least ")
    return int(amount) if amount.isdecimal() else MANY if amount == "many" else 0
