"""One split's pipeline, tuning, scheduling and the store."""
