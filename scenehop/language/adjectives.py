"""The plain word in an adjective that is strengthened, compared or built into a compound."""

import re

_DEGREE = (
    "very|really|quite|rather|fairly|pretty|super|extra|extremely|incredibly|so|totally|completely|entirely|fully|all"
    "|mostly|mainly|slightly|somewhat|a bit|a little|kind of|sort of|kinda|visibly|clearly|obviously|freshly|heavily"
)
_BEFORE = re.compile(
    rf"^(?:{_DEGREE}|is|are|feeling|looks|seems|made (?:of|from|out of)|built (?:of|from)|colored) (?!(?:of|in)\b)"
)
_AFTER = re.compile(r" (?:colored|color|in color|hued|toned|tinted|looking|sized?|shaped|ish)$")


def american(phrase: str) -> str:
    return re.sub(r"\bgrey\b", "gray", phrase.replace("colour", "color"))


def bare(phrase: str) -> str:
    """A phrase less what adds nothing to it: "gray" for "very gray colored"."""
    return _AFTER.sub("", _BEFORE.sub("", phrase))


def covering(phrase: str) -> str:
    """What a phrase says that a thing is covered in: "rust" for "coated with rust" or "rust covered". May be empty."""
    verbs = "covered|coated|caked|spattered|splattered|encrusted"
    found = re.fullmatch(rf"(?:{verbs}) (?:in|with) (\w+)|(\w+) (?:{verbs})", phrase)
    return found[1] or found[2] if found else ""


def ungraded(word: str) -> list[str]:
    """What a word in -er, -est or -ish may be made from: "muddy" for "muddier". Only a table can tell which."""
    if not (found := re.fullmatch(r"(\w{3,}?)(?:er|est|ish)", word)):
        return []
    stem = found[1]
    return [stem, f"{stem}e", re.sub("i$", "y", stem), re.sub(r"(.)\1$", r"\1", stem)]
