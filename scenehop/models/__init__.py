"""The pretrained models: fetching them, and running them on a device. Knows nothing of graphs or galleries."""

import os

# By default torch's idle threads spin for about 5 ms. That takes a core from the search that follows a model, and if
# another program is using one, a model takes a hundred times as long. torch reads this on import.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "20000")
