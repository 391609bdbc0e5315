"""Where the page listens. Imports nothing slow, so that a busy port is reported at once."""

import errno
import os
import socket
from urllib.parse import urlsplit

from scenehop.errors import ScenehopError

FIRST_PORT = 7860
LOOPBACK = {"127.0.0.1", "localhost", "::1"}


def choose(host: str | None, port: int | None) -> tuple[str, int]:
    """Chooses the host and a free port to listen on.

    The host is loopback, unless one is given or this is a Space. No port means the first free one, and 0 any.
    """
    if os.environ.get("SPACE_ID"):
        host = host or os.environ.get("GRADIO_SERVER_NAME", "0.0.0.0")
    host = (host or "127.0.0.1").strip("[]")
    if port is None and os.environ.get("GRADIO_SERVER_PORT", "").isdecimal():
        port = int(os.environ["GRADIO_SERVER_PORT"])
    for each in range(FIRST_PORT, FIRST_PORT + 100) if port is None else [port]:
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            with socket.create_server((host, each), family=family) as probe:
                return host, probe.getsockname()[1]
        except (OSError, OverflowError, TypeError) as error:
            if getattr(error, "errno", None) != errno.EADDRINUSE:
                raise ScenehopError(f"Cannot listen on {host}, port {each}: {error}") from error
    raise ScenehopError(f"Port {each} is busy. Stop the program that uses it, or choose another with --port.")


def names(host: str) -> set[str] | None:
    """The host names that a server on `host` answers to. None stands for any name."""
    behind_proxy = urlsplit(os.environ.get("GRADIO_ROOT_PATH", "")).hostname
    return LOOPBACK | {behind_proxy or host} if host in LOOPBACK else None


def is_private(host: str) -> bool:
    """Whether only this machine is meant to reach a server on `host`. A proxy's public address counts as shared."""
    return host in LOOPBACK and not os.environ.get("GRADIO_ROOT_PATH")
