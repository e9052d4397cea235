"""The lines of a verdict, by topic. sections/verdict.py puts them in order."""
