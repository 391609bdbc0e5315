"""Benchmarks, their scores, and the statistics that they share with user studies."""
