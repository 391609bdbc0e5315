"""Gives freed memory back to the system while a server runs.

glibc keeps what each thread has freed, in pieces that the other threads cannot use. So a busy server would grow by
hundreds of megabytes that hold nothing.
"""

import ctypes
import sys
import threading
import time
from functools import cache

_EVERY = 10.0  # seconds; each time takes 10 to 30 ms, without the GIL


@cache
def keep_trimmed() -> None:
    """Starts the one thread that does it. With any other C library there is nothing to do."""
    if sys.platform != "linux" or not (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        return

    def work() -> None:
        while True:
            trim(ctypes.c_size_t(0))
            time.sleep(_EVERY)

    threading.Thread(target=work, name="memory", daemon=True).start()
