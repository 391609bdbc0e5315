"""A search written into the page's address, so that it can be opened again without the server remembering it."""

import base64
import json
import zlib
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field, TypeAdapter

from scenehop import ScenehopError
from scenehop.app import actions
from scenehop.app.narrowing import Narrowing

MOST_STEPS = 100
_MOST_BYTES = 2**19


@dataclass(frozen=True, slots=True)
class Step:
    """One turn: the action that made it, the picture that it left on screen, and where it searched."""

    action: dict[str, Any]
    shown: str | None = None
    narrowing: Narrowing = Narrowing()  # noqa: RUF009

    def __post_init__(self) -> None:
        if actions.checked(self.action)["do"] not in actions.TURNS:
            raise ValueError("A step is an action that takes a turn.")


@dataclass(frozen=True, slots=True)
class Link:
    gallery: str
    start: str | dict[str, Any] | None = None  # an id, the graph of an upload, or nothing for a search from words
    steps: Annotated[tuple[Step, ...], Field(max_length=MOST_STEPS)] = ()
    narrowing: Narrowing = Narrowing()  # noqa: RUF009
    beside: bool = False

    def __str__(self) -> str:
        packed = zlib.compress(json.dumps(_JSON.dump_python(self, exclude_defaults=True)).encode())
        return base64.urlsafe_b64encode(packed).decode().rstrip("=")


_JSON = TypeAdapter(Link)


def read(text: str) -> Link:
    try:
        packed = base64.urlsafe_b64decode(f"{text}===")
        return _JSON.validate_python(json.loads(zlib.decompressobj().decompress(packed, _MOST_BYTES)))
    except (ValueError, RecursionError, zlib.error):
        raise ScenehopError("That link is damaged or cut short, so its search could not be opened.") from None
