"""The spellings of a picture's id. A file's name need not be text, and systems store accents in two ways."""

import re
import unicodedata

_NOT_TEXT = re.compile("[\ud800-\udfff]")  # Python keeps each byte of a name that is not UTF-8 as a lone surrogate


def as_text(name: str) -> str:
    """A file's name as text that JSON, a page and a terminal accept. A byte that is not UTF-8 is written as %E9."""
    return _NOT_TEXT.sub(lambda found: f"%{ord(found[0]) & 0xFF:02X}", name)


def composed(id: str) -> str:
    """The same text for an id whether its accents were typed or stored by a Mac."""
    return unicodedata.normalize("NFC", id)


def folded(text: str) -> str:
    """Text for a comparison that ignores letter case and how accents are stored."""
    return composed(text.casefold())


def text_ids(names: list[str]) -> dict[str, str]:
    """An id for each name that is not text, different from every other."""
    taken, ids = set(names), {}
    for name in filter(_NOT_TEXT.search, names):
        id = as_text(name)
        while id in taken:
            id += "~"
        taken.add(id)
        ids[name] = id
    return ids
