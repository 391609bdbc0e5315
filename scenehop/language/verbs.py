"""The -ing form of a verb, from any of its forms."""

import re
from functools import lru_cache

_IRREGULAR = {
    "ate": "eat", "eaten": "eat", "bent": "bend", "bit": "bite", "bitten": "bite", "blew": "blow", "blown": "blow",
    "bought": "buy", "brought": "bring", "built": "build", "came": "come", "caught": "catch", "clung": "cling",
    "crept": "creep", "dove": "dive", "drank": "drink", "drawn": "draw", "drew": "draw", "driven": "drive",
    "drove": "drive", "dug": "dig", "fed": "feed", "fell": "fall", "flew": "fly", "flown": "fly", "flung": "fling",
    "fought": "fight", "gave": "give", "given": "give", "got": "get", "grew": "grow", "grown": "grow", "had": "have",
    "held": "hold", "hid": "hide", "hidden": "hide", "hung": "hang", "knelt": "kneel", "laid": "lay", "lain": "lie",
    "leant": "lean", "leapt": "leap", "led": "lead", "made": "make", "met": "meet", "ran": "run", "ridden": "ride",
    "rode": "ride", "sang": "sing", "sat": "sit", "shook": "shake", "shot": "shoot", "slept": "sleep", "slid": "slide",
    "sold": "sell", "sped": "speed", "spoke": "speak", "sprang": "spring", "spun": "spin", "stood": "stand",
    "strode": "stride", "struck": "strike", "swam": "swim", "swept": "sweep", "swung": "swing", "taken": "take",
    "taught": "teach", "threw": "throw", "thrown": "throw", "took": "take", "went": "go", "wept": "weep",
    "wore": "wear", "wrote": "write",
}  # fmt: skip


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


def is_past(verb: str) -> bool:
    """Whether a word looks like a past tense or a past participle."""
    return verb in _IRREGULAR or bool(re.search(r"[aeiouy].*(?<!e)ed$", verb))


def gerunds(phrase: str) -> list[str]:
    """What a phrase may be with its first word in -ing, from any tense. Only a table can tell which is a word."""
    verb, space, rest = phrase.partition(" ")
    if verb in _IRREGULAR or verb == "has":
        return [gerund(_IRREGULAR.get(verb, "have") + space + rest)]
    if is_past(verb):
        return [re.sub("ied$", "yed", verb)[:-2] + "ing" + space + rest, verb[:-2] + "ing" + space + rest]
    plain = verb.removesuffix("s")
    doubled = [plain + plain[-1] + "ing" + space + rest] if len(plain) > 3 else []  # "squat", "patrol"
    return [gerund(phrase), *doubled]
