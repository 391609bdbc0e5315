"""Runs and scores benchmarks. User studies share its scores and statistics."""
