"""Finds the function that a user names as `module:function`: their own editor, parser or system."""

import sys
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from scenehop.errors import ScenehopError


def names_a_function(spec: str) -> bool:
    """Whether `spec` has the form `module:function`."""
    module, _, function = spec.partition(":")
    return all(name.isidentifier() for name in (*module.split("."), *function.split(".")))


def import_function(spec: str, role: str) -> Callable[..., Any]:
    """Imports `module:function`, also from the working folder. Errors call it by its `role`, such as "system"."""
    if "" not in sys.path:
        sys.path.append("")
    try:
        function = resolve_name(spec)
    except (Exception, SystemExit) as error:  # importing runs the user's own code
        raise ScenehopError(f"The {role} {spec} could not be imported: {type(error).__name__}: {error}") from error
    if not callable(function):
        raise ScenehopError(f"The {role} {spec} is not a function.")
    return function
