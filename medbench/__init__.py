"""Fast, leak-free comparisons of classifiers on medical data."""
