"""Estimates, comparisons and verdicts, computed from prediction sets."""
