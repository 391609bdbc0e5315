"""Keeps a server from holding on to memory that it has freed.

glibc gives each thread an arena of its own, and keeps what is freed there for that thread alone. So a busy server would
grow by hundreds of megabytes that hold nothing.
"""

import ctypes
import platform
import threading
import time
from functools import cache

_M_ARENA_MAX = -8  # from malloc.h
_EVERY = 10.0  # seconds between two trims, each of which takes 10 to 30 ms without the GIL


@cache
def keep_small() -> None:
    """Has new threads share the arenas that there are, and gives the free pages back to the system now and then."""
    if platform.libc_ver()[0] != "glibc":
        return
    glibc = ctypes.CDLL(None)
    glibc.mallopt(_M_ARENA_MAX, 1)

    def trim() -> None:
        while True:
            glibc.malloc_trim(ctypes.c_size_t(0))
            time.sleep(_EVERY)

    threading.Thread(target=trim, name="memory", daemon=True).start()
