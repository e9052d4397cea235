"""From prediction sets to estimates, comparisons and verdicts."""
