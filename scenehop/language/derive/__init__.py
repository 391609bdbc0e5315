"""Writes assets/vocabulary/derived from WordNet 3.0 and SCOWL. For developers: it needs `nltk` and `inflect`."""
