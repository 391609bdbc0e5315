"""Takes apart the class names of data sets: `car_(automobile)`, `tv/monitor`, `wall-other-merged`, `dog.n.01`."""

import re
from typing import NamedTuple


class ClassName(NamedTuple):
    words: tuple[str, ...]  # at least one
    qualifier: str  # what stood in brackets
    is_union: bool  # whether the words are different things, as in tv/monitor, and not synonyms


def read(label: str) -> ClassName:
    """Reads a label that is in lower case, with spaces for underscores."""
    qualifier = "".join(re.findall(r"\(([^()]*)\)", label)[:1]).strip()
    bare = re.sub(r"\([^()]*\)|\.n\.\d+$|(-(other|merged|stuff))+$", " ", label).rpartition("--")[2]
    words = (" ".join(part.split()) for part in re.split(r"[,;/|]", bare))
    return ClassName(tuple(filter(None, words)) or (label,), qualifier, is_union="/" in bare)
