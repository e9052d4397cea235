"""The former home of `risk_cut_off`."""

from medbench.engine.pipeline import risk_cut_off

__all__ = ["risk_cut_off"]
