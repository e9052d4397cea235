"""Moved to dataset.py."""

from medbench.data.dataset import by_patient

__all__ = ["by_patient"]
