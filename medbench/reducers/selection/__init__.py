"""Selectors built on information, correlation and neighbours."""

from medbench.core.reducer import Reducer
from medbench.reducers.selection.cfs import CFS
from medbench.reducers.selection.fs_fe import FSFE
from medbench.reducers.selection.infogain import InfoGain
from medbench.reducers.selection.mcfs import MCFS
from medbench.reducers.selection.relieff import ReliefF

REDUCERS: dict[str, type[Reducer]] = {
    "cfs": CFS,
    "mcfs": MCFS,
    "fs_fe": FSFE,
    "infogain": InfoGain,
    "relieff": ReliefF,
}
