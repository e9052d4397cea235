"""Explanations of a saved model: its equation, curves, rules, contributions and calculator."""
