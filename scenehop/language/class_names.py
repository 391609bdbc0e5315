"""Takes apart the class names of data sets: `car_(automobile)`, `tv/monitor`, `wall-other-merged`, `dog.n.01`."""

import re
from typing import NamedTuple


class ClassName(NamedTuple):
    words: tuple[str, ...]  # at least one
    qualifier: str  # what stood in brackets
    is_union: bool  # whether the words are different things, as in tv/monitor, and not synonyms


_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_SUFFIX = re.compile(r"\.n\.\d+$|(-(other|merged|stuff)){1,2}$")
_UNION = re.compile(r"/|(?<=[a-z]{3})\.(?=[a-z]{3})")  # tv/monitor, and paths such as vehicle.car


def read(label: str) -> ClassName:
    """Reads a label that has spaces for underscores."""
    qualifier = "".join(_BRACKETS.findall(label)[:1]).strip()
    bare = _UNION.sub("/", _SUFFIX.sub("", _BRACKETS.sub(" ", label)).rpartition("--")[2])
    words = (" ".join(part.split()) for part in re.split(r"[,;/|]", bare))
    return ClassName(tuple(word for word in words if len(word) > 1) or (label,), qualifier, is_union="/" in bare)
