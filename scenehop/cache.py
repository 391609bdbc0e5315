"""Where Scenehop keeps what it can make again: built-in galleries, the galleries of served folders, compiled code."""

import os
import stat
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path


def cache_folder() -> Path:
    """SCENEHOP_CACHE, or else the user's cache folder, or a temporary one if that cannot be written."""
    if chosen := os.environ.get("SCENEHOP_CACHE"):
        return Path(chosen).expanduser()
    import platformdirs

    usual = Path(platformdirs.user_cache_dir("scenehop"))
    return usual if is_writable(usual) else _temporary_folder()


def is_writable(folder: Path) -> bool:
    """Whether files can be made in a folder, or the folder itself if it is not there yet. Nothing is left behind."""
    try:
        tempfile.TemporaryFile(dir=next(each for each in (folder, *folder.parents) if each.exists())).close()
    except OSError:
        return False
    return True


def place_compiled_code() -> None:
    """Points numba at the cache if Scenehop is installed read-only. Without a folder to write in, numba raises."""
    if os.environ.get("NUMBA_CACHE_DIR") or is_writable(Path(__file__).with_name("graph") / "__pycache__"):
        return
    with suppress(OSError):  # not even a temporary folder: commands that compile nothing still work
        folder = cache_folder() / "numba"
        os.environ["NUMBA_CACHE_DIR"] = str(folder if is_writable(folder) else _temporary_folder() / "numba")
    if config := sys.modules.get("numba.core.config"):
        config.reload_config()


@cache
def _temporary_folder() -> Path:
    """The same one at each start. It must be the user's alone, because compiled code is loaded from it."""
    if sys.platform != "win32":
        folder = Path(tempfile.gettempdir(), f"scenehop-{os.getuid()}")
        with suppress(OSError):
            folder.mkdir(0o700, exist_ok=True)
            found = folder.lstat()
            if found.st_uid == os.getuid() and found.st_mode == stat.S_IFDIR | 0o700:
                return folder
    return Path(tempfile.mkdtemp(prefix="scenehop-"))
