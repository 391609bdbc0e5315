"""English words: what labels mean, how they inflect and how they are spelled. Knows nothing of requests."""
