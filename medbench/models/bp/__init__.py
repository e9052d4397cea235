"""A network of one hidden layer, trained by backpropagation."""

from medbench.models.bp.bp import BP

__all__ = ["BP"]
