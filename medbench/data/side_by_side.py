"""Moved to participants.py."""

from medbench.data.participants import side_by_side

__all__ = ["side_by_side"]
