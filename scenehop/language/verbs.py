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
    "wore": "wear", "wrote": "write", "written": "write", "worn": "wear", "sung": "sing", "swum": "swim", "gone": "go",
    "fallen": "fall", "shaken": "shake", "spoken": "speak", "stole": "steal", "stolen": "steal", "tore": "tear",
    "broke": "break", "sank": "sink", "shone": "shine", "stuck": "stick", "kept": "keep", "seen": "see", "fled": "flee",
    "paid": "pay", "sent": "send", "won": "win", "woke": "wake", "did": "do", "done": "do",
}  # fmt: skip
_ADVERB = re.compile(r"(?!family|.*fly$)\w{3,}ly|straight|there|together|hard|fast")


@lru_cache(100_000)
def gerund(phrase: str) -> str:
    """The phrase with its first word in -ing: "sits on", "sit on" and "sat on" are "sitting on"."""
    verb, space, rest = phrase.partition(" ")
    if verb.endswith("ing") and re.search("[aeiouy]", verb[:-3]):
        return phrase
    if verb not in _IRREGULAR and is_past(verb):
        return re.sub("(?<!^sk)i$", "y", verb[:-2]) + "ing" + space + rest
    verb = _IRREGULAR.get(verb, verb)
    verb = re.sub(r"(?<=..)ies$", "y", verb)
    verb = re.sub(r"(?<=ss|sh|ch|.x|go|do)es$|(?<![su])s$", "", verb)
    if re.fullmatch(r"[^aeiou]*[aeiou][^aeiouwxy]", verb):
        verb += verb[-1]
    return re.sub(r"(?<=.[^eoy])e$", "", re.sub(r"ie$", "y", verb)) + "ing" + space + rest


def is_past(verb: str) -> bool:
    """Whether a word looks like a past tense or a past participle."""
    return verb in _IRREGULAR or (bool(re.search(r"[aeiouy].*(?<!e)ed$", verb)) and verb != "embed")


def gerunds(phrase: str) -> list[str]:
    """`gerund`'s form, and the one with a doubled letter, as in "patrolling". Only a table can tell which is a word."""
    verb, space, rest = phrase.partition(" ")
    plain = verb.removesuffix("s")
    return [gerund(phrase), plain + plain[-1:] + "ing" + space + rest]


def without_adverbs(phrase: str) -> str:
    """A verb's phrase less the words that say how it is done: "staring at" for "staring intently at"."""
    verb, *rest = phrase.split() or [""]
    return " ".join([verb, *(word for word in rest if not _ADVERB.fullmatch(word))])
