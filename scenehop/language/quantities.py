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
_WORDINGS = {  # by the limit that they set, and what to add to their number
    ("", 0): "#, exactly #",
    ("at least", 0): "at least #, # or more, #+, no fewer than #, no less than #, not less than #, # at least, "
    "# minimum, minimum #, minimum of #, min #, # and up",
    ("at least", 1): "more than #, over #",
    ("at most", 0): "at most #, up to #, no more than #, not more than #, # or fewer, # or less, # at most, "
    "# maximum, maximum #, maximum of #, max #, # max, # tops",
    ("at most", -1): "fewer than #, less than #, under #",
}
_LIMITS = {wording: limit for limit, wordings in _WORDINGS.items() for wording in wordings.split(", ")}
_NUMBER = re.compile(rf"\b(?:a )?(\d{{1,3}}|{'|'.join(_NUMBERS)})\b")


@lru_cache(100_000)
def quantity(attribute: str) -> str | None:
    """Gives "3", "at least 3", "at most 2", "many", "more" or "fewer" for a quantity, however it is written."""
    words = re.sub(r"^[x×] ?(\d+)$|^(\d+) ?[x×]$", r"\1\2", attribute.casefold())
    found = _NUMBER.search(words)
    if not found or (wording := _NUMBER.sub("#", words)) not in _LIMITS:
        return _VAGUE.get(words)
    limit, offset = _LIMITS[wording]
    return f"{limit} {max((_NUMBERS.get(found[1]) or int(found[1])) + offset, 0)}".lstrip()


def count(attribute: str) -> int:
    """How many things an object with this attribute stands for, at the least; 0 if it does not say."""
    amount = (quantity(attribute) or "").removeprefix("at least ")
    return int(amount) if amount.isdecimal() else MANY if amount == "many" else 0
