"""Time and peak memory as the data grow: python -m benchmarks.scaling [METHOD|commands|studies]...

A method's figure is one fit with default options and a prediction of the same number of rows,
through the engine's preparation, on one thread. Time is processor time, and memory is the peak
that the work itself allocates. Two processes share the measuring.
"""

import sys
import tracemalloc
from collections.abc import Iterable
from dataclasses import replace
from importlib import import_module
from itertools import starmap
from time import process_time

import numpy as np
from joblib import Parallel, delayed, parallel_config

from benchmarks.run import duration
from benchmarks.scaling_commands import COMMANDS, measure_commands
from benchmarks.scaling_studies import SIZES, STUDIES, measure_study
from medbench.core.errors import FitError
from medbench.core.samples import Samples
from medbench.models import CLASSIFIERS
from medbench.reducers import REDUCERS
from medbench.reducers.chain import fit_chain, preparation
from tests.helpers import samples

# Rows, columns, classes, and the levels of each column if they are categories.
GROWTH = {
    "500×30": (500, 30, 2, 0),
    "5,000×30": (5000, 30, 2, 0),
    "500×300": (500, 300, 2, 0),
}
SHAPES = GROWTH | {
    "Tiny: 20×3": (20, 3, 2, 0),
    "Wide: 80×20,000": (80, 20_000, 2, 0),
    "30 classes": (500, 30, 30, 0),
    "Categories of 40 levels": (500, 30, 2, 40),
}
TABLES = ("commands", "studies")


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
    pixels = name in ("hog", "area", "embed")
    if pixels and shape not in GROWTH.values():
        return ""
    train, test = (images(*shape[:2], seed) if pixels else table(*shape, seed) for seed in (1, 2))
    if name == "cpm":
        train, test = (replace(part, X=np.abs(part.X)) for part in (train, test))

    # Or the first method that needs them would be charged for their memory.
    for module in ("scipy.linalg", "scipy.special"):
        import_module(module)

    def work() -> float:
        start, method = process_time(), (CLASSIFIERS | REDUCERS)[name]()
        chain, prepared = fit_chain(preparation(method.needs, train.columns), train)
        method.fit_samples(prepared)
        (method.outputs if name in CLASSIFIERS else method.apply)(chain.apply(test.X))
        return process_time() - start

    try:
        tracemalloc.start()
        work()
        peak = tracemalloc.get_traced_memory()[1]
    except FitError:
        return "refused"
    finally:
        tracemalloc.stop()
    return cell(work(), peak)


def cell(seconds: float, peak: float) -> str:
    return f"{duration(seconds)}, {peak / 1e6:.{peak < 1e7:d}f} MB"


def method_cells(name: str) -> list[str]:
    return [measure(name, shape) for shape in SHAPES.values()]


def study_cells(name: str) -> list[str]:
    return [cell(*measure_study(name, size)) for size in SIZES.values()]


def print_table(header: list[str], names: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    print(f"| {' | '.join(header)} |\n" + "| --- " * len(header) + "|")
    for name, cells in zip(names, rows, strict=True):
        label = name if "`" in name else f"`{name}`"
        print(f"| {label} | {' | '.join(cells)} |", flush=True)
    print()


def main() -> None:
    # `embed` costs the same for each image, and has a row in the speed table.
    asked = sys.argv[1:] or [*CLASSIFIERS, *(x for x in REDUCERS if x != "embed"), *TABLES]
    with parallel_config("loky", n_jobs=2, inner_max_num_threads=1):
        if methods := [name for name in asked if name not in TABLES]:
            rows = Parallel(return_as="generator")(map(delayed(method_cells), methods))
            print_table(["Method", *SHAPES], methods, rows)
        if "commands" in asked:
            columns = Parallel()(delayed(measure_commands)(*x[:2]) for x in GROWTH.values())
            cells = (starmap(cell, row) for row in zip(*columns, strict=True))
            print_table(["Command", *GROWTH], COMMANDS, cells)
        if "studies" in asked:
            rows = Parallel(return_as="generator")(map(delayed(study_cells), STUDIES))
            print_table(["Study", *SIZES], STUDIES, rows)


if __name__ == "__main__":
    main()
