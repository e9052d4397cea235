"""Follow-up, censoring and dates."""
