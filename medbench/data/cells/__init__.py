"""One cell's text as a value: numbers, levels, and what counts as missing."""
