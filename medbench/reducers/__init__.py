"""The reducers, by the names that specs use."""

from medbench.core.reducer import Reducer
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

REDUCERS: dict[str, type[Reducer]] = {
    "columns": NamedColumns,
    "anova": Anova,
    "variance": Variance,
    "pca": PCA,
    "rank": Rank,
    "log2": Log2,
    "cpm": CPM,
    "cfs": CFS,
    "mcfs": MCFS,
    "fs_fe": FSFE,
    "infogain": InfoGain,
    "relieff": ReliefF,
    "hog": HOG,
    "area": Area,
    "embed": Embed,
}
