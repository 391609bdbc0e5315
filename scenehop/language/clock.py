"""The time of day that a time on the clock falls in."""

import re
from bisect import bisect_right

_TIME = re.compile(r"(1[0-2]|0?[1-9])(?: ?[:.] ?[0-5]\d)? ?([ap]) ?\.? ?m")
_FROM = {0: "night", 5: "morning", 12: "day", 13: "afternoon", 18: "evening", 22: "night"}  # o'clock


def time_of_day(phrase: str) -> str:
    """Gives "evening" for "7pm" or "7:30 p.m", and nothing for any other phrase."""
    if not (time := _TIME.fullmatch(phrase)):
        return ""
    hour = int(time[1]) % 12 + 12 * (time[2] == "p")
    return [*_FROM.values()][bisect_right([*_FROM], hour) - 1]
