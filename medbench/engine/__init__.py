"""Plans, seeds, tuning, tasks and scheduling. It knows nothing of the store."""
