"""The CSS and CRIR benchmarks of the shapes world, and the training of its parser and program generators."""
