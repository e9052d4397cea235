"""E, by which a new box may take the label of a box close by."""

from typing import Annotated

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.options import Share

Beta = Annotated[Share, "A new box takes the label of a box whose closeness E is at least this."]


def closeness(low: Floats, high: Floats, x: Floats) -> Floats:
    """E = 1 − ‖c − x‖/√p, c being a box's centre. The arguments broadcast."""
    doubled = low + high - 2 * x
    similarity: Floats = 1 - np.sqrt(np.einsum("ij,ij->i", doubled, doubled) / (4 * x.shape[-1]))
    return similarity
