"""A search, turn after turn: what is wanted, and how each hit answers it. It never reads a request's text."""
