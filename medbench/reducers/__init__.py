"""The reducers, by the names that specs use. Each class is imported on first use."""

# ruff: noqa: F401
from typing import TYPE_CHECKING

from medbench.models.registry import Registry

if TYPE_CHECKING:
    from medbench.reducers.anova import Anova
    from medbench.reducers.columns import NamedColumns
    from medbench.reducers.expression import CPM, Log2, Rank
    from medbench.reducers.image.area import Area
    from medbench.reducers.image.embed import Embed
    from medbench.reducers.image.hog import HOG
    from medbench.reducers.pca import PCA
    from medbench.reducers.selection.cfs import CFS
    from medbench.reducers.selection.fs_fe import FSFE
    from medbench.reducers.selection.infogain import InfoGain
    from medbench.reducers.selection.mcfs import MCFS
    from medbench.reducers.selection.relieff import ReliefF
    from medbench.reducers.variance import Variance

REDUCERS = Registry(
    columns="reducers.columns:NamedColumns",
    anova="reducers.anova:Anova",
    variance="reducers.variance:Variance",
    pca="reducers.pca:PCA",
    rank="reducers.expression:Rank",
    log2="reducers.expression:Log2",
    cpm="reducers.expression:CPM",
    cfs="reducers.selection.cfs:CFS",
    mcfs="reducers.selection.mcfs:MCFS",
    fs_fe="reducers.selection.fs_fe:FSFE",
    infogain="reducers.selection.infogain:InfoGain",
    relieff="reducers.selection.relieff:ReliefF",
    hog="reducers.image.hog:HOG",
    area="reducers.image.area:Area",
    embed="reducers.image.embed:Embed",
)

__getattr__ = REDUCERS.class_named
