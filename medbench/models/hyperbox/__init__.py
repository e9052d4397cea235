"""Fuzzy min-max networks: classes as unions of boxes, which can be read as rules."""
