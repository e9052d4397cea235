"""From a table's columns to features, labels and roles."""
