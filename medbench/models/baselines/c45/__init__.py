"""The C4.5 decision tree: choosing tests, growing, pruning and the fitted tree."""
