"""Hazards in a dataset, one a file."""
