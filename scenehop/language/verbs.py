"""The -ing form of a verb."""

import re
from functools import lru_cache


@lru_cache(100_000)
def gerund(phrase: str) -> str:
    """The phrase with its first word in -ing: "sits on" and "sit on" are "sitting on"."""
    verb, space, rest = phrase.partition(" ")
    if verb.endswith("ing") and re.search("[aeiouy]", verb[:-3]):
        return phrase
    verb = re.sub(r"(?<=..)ies$", "y", verb)
    verb = re.sub(r"(?<=ss|sh|ch|.x|go|do)es$|(?<![su])s$", "", verb)
    if re.fullmatch(r"[^aeiou]*[aeiou][^aeiouwxy]", verb):
        verb += verb[-1]
    return re.sub(r"(?<=.[^eoy])e$", "", re.sub(r"ie$", "y", verb)) + "ing" + space + rest
