"""The one error that is meant for users to read."""


class ScenehopError(ValueError):
    """Something the user can mend. The command line and the page show its message as it is, with no traceback."""


class Unavailable(ScenehopError):
    """A server that the user named cannot work now, on any input."""
