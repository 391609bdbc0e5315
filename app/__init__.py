"""The Gradio page, its diagrams, user studies and the Space. Uses only the public API."""

import os

# By default torch's and numpy's idle threads spin, on the cores that other visitors need. They read these on import.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
