"""The methods of a study in prose, from what really ran, and the works that it cites."""
