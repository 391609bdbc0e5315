"""Generates and scores the CSS and CRIR benchmarks, and trains the shapes world's parser and program generators."""
