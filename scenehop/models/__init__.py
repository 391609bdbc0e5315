"""The pretrained models: fetching them, and running them on a device. Knows nothing of graphs or galleries."""
