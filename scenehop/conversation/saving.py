"""Screens, turns and wishes as plain JSON, so that a search can go on from where it was saved."""

from functools import cache
from typing import Any, TypeVar, cast

from scenehop.errors import ScenehopError

_Saved = TypeVar("_Saved")


def saved(value: Any) -> dict[str, Any]:
    """A Screen, a Turn or a Wish as JSON."""
    return _adapter(value.__class__).dump_python(value, mode="json", exclude_defaults=True)


def restored(kind: type[_Saved], data: Any) -> _Saved:
    """The value of that class which `saved` gave `data` for."""
    try:
        return _adapter(cast(Any, kind)).validate_python(data)
    except ValueError as error:
        raise ScenehopError("That is not the saved state of a search.") from error


@cache
def _adapter(kind: Any) -> Any:
    from pydantic import TypeAdapter  # slow to import

    return TypeAdapter(kind)
