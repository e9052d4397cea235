"""The reducers, by the names that specs use. Each family lists its own."""

from medbench.core.reducer import Reducer
from medbench.reducers import image, selection
from medbench.reducers.anova import Anova
from medbench.reducers.log2 import Log2
from medbench.reducers.pca import PCA
from medbench.reducers.rank import Rank

REDUCERS: dict[str, type[Reducer]] = {
    "anova": Anova,
    "pca": PCA,
    "rank": Rank,
    "log2": Log2,
    **selection.REDUCERS,
    **image.REDUCERS,
}
