"""What the report of a validation says about the saved model that it tested."""

from dataclasses import dataclass

from medbench.core.options import Options
from medbench.core.state import Saved


@dataclass(frozen=True, kw_only=True)
class FrozenModel(Saved, tag="frozen_model"):
    file: str
    sha256: str
    # The version of medbench that fitted it, and to what.
    version: str
    dataset: str
    n_rows: int
    chosen: Options
    recalibrated_on: str | None
    # The model counts its training rows' classes, so the majority baseline is training's.
    knows_classes: bool
