"""The lines of a verdict that have no section of their own. sections/verdict.py orders all."""
