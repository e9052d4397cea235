"""Selectors built on information, correlation and neighbours."""
