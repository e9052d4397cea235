"""Models that exist already, and read the columns that they name."""
