"""Time and peak memory of every method, as the data grow: python -m benchmarks.scaling [NAME...]

Each figure is one fit with default options and a prediction of the same number of rows, through
the engine's preparation, on one thread. Memory is the peak that the work itself allocates.
"""

import sys
import tracemalloc
from dataclasses import replace
from time import perf_counter

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.run import duration
from medbench.core.errors import FitError
from medbench.core.samples import Samples
from medbench.models import MODELS
from medbench.reducers import REDUCERS
from medbench.reducers.chain import fit_chain, preparation
from tests.helpers import samples

# Rows, columns, classes, and the levels of each column if they are categories.
SHAPES = {
    "500×30": (500, 30, 2, 0),
    "5,000×30": (5000, 30, 2, 0),
    "500×300": (500, 300, 2, 0),
    "Tiny: 20×3": (20, 3, 2, 0),
    "Wide: 80×20,000": (80, 20_000, 2, 0),
    "30 classes": (500, 30, 30, 0),
    "Categories of 40 levels": (500, 30, 2, 40),
}


def table(rows: int, width: int, classes: int, levels: int, seed: int) -> Samples:
    """Correlated columns, a tenth of which carry the classes."""
    fixed, rng = np.random.default_rng(0), np.random.default_rng(seed)
    y, X = rng.permutation(rows) % classes, rng.normal(size=(rows, width))
    X += rng.normal(size=(rows, 3)) @ fixed.normal(0, 0.3, (3, width))
    X[:, ::10] += fixed.normal(0, 0.8, (classes, len(X[0, ::10])))[y]
    data = samples(X, y)
    columns = replace(data.columns, complete=True)
    if not levels:
        return replace(data, columns=columns)
    names = tuple(map(str, range(levels)))
    codes = (X * levels / 5 + levels / 2).clip(0, levels - 1).round()
    return replace(
        data, X=codes, columns=replace(columns, levels=dict.fromkeys(range(width), names))
    )


def images(rows: int, width: int, seed: int) -> Samples:
    """32×32 pixels stand for the usual width, and 101×101 for ten times that."""
    side = round(32 * np.sqrt(width / 30))
    return samples(np.random.default_rng(seed).random((rows, side * side)), np.arange(rows) % 2)


def measure(name: str, shape: tuple[int, int, int, int]) -> str:
    pixels = name in ("hog", "area")
    if pixels and shape not in list(SHAPES.values())[:3]:
        return ""
    train, test = (images(*shape[:2], seed) if pixels else table(*shape, seed) for seed in (1, 2))
    if name == "cpm":
        train, test = (replace(part, X=np.abs(part.X)) for part in (train, test))

    def work() -> float:
        start, method = perf_counter(), (MODELS | REDUCERS)[name]()
        chain, prepared = fit_chain(preparation(method.needs, train.columns), train)
        method.fit_samples(prepared)
        (method.outputs if name in MODELS else method.apply)(chain.apply(test.X))
        return perf_counter() - start

    try:
        tracemalloc.start()
        work()
        peak = tracemalloc.get_traced_memory()[1]
    except FitError:
        return "refused"
    finally:
        tracemalloc.stop()
    return f"{duration(work())}, {peak / 1e6:.{peak < 1e7:d}f} MB"


def main() -> None:
    print(f"| Method | {' | '.join(SHAPES)} |\n" + "| --- " * (len(SHAPES) + 1) + "|")
    with threadpool_limits(1):
        for name in sys.argv[1:] or [*MODELS, *REDUCERS]:
            cells = [measure(name, shape) for shape in SHAPES.values()]
            print(f"| `{name}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
