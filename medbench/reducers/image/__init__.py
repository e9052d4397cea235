"""Features of image patches."""

from medbench.core.reducer import Reducer
from medbench.reducers.image.area import Area
from medbench.reducers.image.hog import HOG

REDUCERS: dict[str, type[Reducer]] = {"hog": HOG, "area": Area}
