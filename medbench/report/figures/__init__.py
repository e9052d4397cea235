"""The report's figures, in one colour-blind-safe style."""
