"""The `kelm` model: its options, what it tunes, and the work that a grid shares."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from typing import Annotated, Literal, Self

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.classifier import Classifier
from medbench.core.grid_scores import separate_scores
from medbench.core.kernels import Kernel, KernelFunction, kernel_base
from medbench.core.memory import check_memory, fits_in_memory
from medbench.core.method import Needs
from medbench.core.options import Count, NonNegative, OnlyIf, Options, Positive, Unless
from medbench.core.samples import Samples
from medbench.core.splitting import Fold
from medbench.core.state import fitted
from medbench.models.elm.kernel.landmarks import LandmarkFeatures, Landmarks, landmark_count
from medbench.models.elm.kernel.solve import KernelMachine, Solver, kernel_ridge, min_ridge
from medbench.models.elm.kernel.tuner import GAMMAS, PILOT_ROWS, Choice, Tuner, sample_rows, typical

# Each kernel's distances or inner products among some rows.
Bases = Callable[[Kernel], Floats]
Matrices = Callable[[KernelFunction], Floats]

# Square matrices held at once by a Cholesky solve, and by an eigendecomposition or a grid.
_FEW_COPIES, _MANY_COPIES = 3, 10
# Manhattan distances are no matrix product. `auto` skips them past this many terms.
_MAX_MANHATTAN_TERMS = 2e9


@dataclass(kw_only=True, eq=False)
class KELM(Classifier, tag="kelm"):
    """Kernel extreme learning machine: it tunes whatever options are left out.

    A = (K + I/C)⁻¹T, and the outputs are k(x, X)·A, with an intercept unless it is turned off.
    """

    needs = Needs(scale="standard", weights=True)
    rows_kept = "the rows on which its kernel is centred"

    kernel: Annotated[
        Kernel | Literal["auto"], "`auto` compares rbf with laplacian, or is rbf if γ is given."
    ] = "auto"
    C: Annotated[
        Positive | Literal["auto"], "Inverse penalty; `auto` picks it by leave-one-out error."
    ] = "auto"
    gamma: Annotated[
        Positive | Literal["auto"],
        Unless("kernel", "linear"),
        "The kernel's γ; `auto` picks it by leave-one-out error.",
    ] = "auto"
    degree: Annotated[
        Count, OnlyIf("kernel", "poly"), "The power of the `poly` kernel, (γ·x·x′ + coef0)^degree."
    ] = 3
    coef0: Annotated[
        NonNegative, OnlyIf("kernel", "poly"), "The constant of the `poly` kernel."
    ] = 1.0
    intercept: Annotated[bool, "An unpenalised output bias."] = True
    solver: Annotated[Solver, "How the exact system is solved; the answers are equal."] = "cholesky"
    landmarks: Landmarks = "auto"

    fits_least_squares = True

    machine_: KernelMachine = fitted()

    def __post_init__(self) -> None:
        if str(self.kernel) in ("auto", "laplacian"):
            # Loaded now, or the import would count towards the first fit's time.
            import_module("scipy.spatial.distance")

    def check_size(self, n_rows: int) -> None:
        """Refuse a fit whose kernel would not fit in memory."""
        count = self._landmark_count(n_rows)
        plain = count == n_rows and not self._tunes and self.solver == "cholesky"
        held = count**2 * (_FEW_COPIES if plain else _MANY_COPIES)
        check_memory(held, f"A kernel on {count:,} rows", "Set `landmarks`, to 500 for example.")

    def _fit(self, data: Samples) -> None:
        self.check_size(len(data))
        count = self._landmark_count(len(data))
        exact = count == len(data)
        self.machine_, self.ridge_ = self._exact(data) if exact else self._reduced(data, count)

    def _scores(self, X: Floats) -> Floats:
        return self.machine_(X)

    def size(self) -> int:
        return len(self.machine_.rows)

    def chosen(self) -> Options:
        function = self.machine_.function
        picked: Options = {"kernel": function.kernel}
        if self.C == "auto":
            picked["C"] = 1 / self.ridge_
        if function.kernel != "linear":
            picked["gamma"] = function.gamma
        return {name: value for name, value in picked.items() if getattr(self, name) == "auto"}

    @property
    def _tunes_kernel(self) -> bool:
        return self.gamma == "auto" and self.kernel != "linear"

    @property
    def _tunes(self) -> bool:
        return self._tunes_kernel or self.C == "auto"

    @property
    def _ridge(self) -> float | None:
        return None if self.C == "auto" else 1 / self.C

    def _landmark_count(self, n_rows: int) -> int:
        return landmark_count(self.landmarks, n_rows, tunes=self._tunes)

    def _functions(self, bases: Bases, terms: int) -> list[KernelFunction]:
        """The kernels to compare, where Manhattan distances would take this many terms."""
        kernels: list[Kernel] = ["rbf" if self.kernel == "auto" else self.kernel]
        if self.kernel == self.gamma == "auto" and terms <= _MAX_MANHATTAN_TERMS:
            kernels.append("laplacian")
        functions = []
        for kernel in kernels:
            gammas = [1.0 if self.gamma == "auto" else self.gamma]
            if self._tunes_kernel:
                gammas = (GAMMAS / typical(kernel, bases(kernel))).tolist()
            functions += [KernelFunction(kernel, x, self.degree, self.coef0) for x in gammas]
        return functions

    def _settings(self, data: Samples, bases: Bases, width: int) -> tuple[KernelFunction, float]:
        """The exact model's kernel and ridge. It meets the rows only through `bases`."""
        functions, ridge = self._functions(bases, len(data) ** 2 * width // 2), self._ridge
        first_ridge = None
        if len(functions) > 1 and len(data) > PILOT_ROWS:
            rows = sample_rows(data.y, PILOT_ROWS, np.random.default_rng(self.seed))
            among = _part(bases, rows, rows)
            pilot = self._best(functions, lambda f: f.values(among(f.kernel)), data, rows)
            functions, first_ridge = [pilot.function], pilot.position
        if len(functions) == 1 and ridge is not None:
            return functions[0], ridge
        tuner = Tuner(lambda f: f.values(bases(f.kernel)), data, ridge, self.intercept)
        choice = tuner.best(functions, first_ridge)
        return choice.function, choice.ridge

    def _best(
        self, functions: list[KernelFunction], matrix_of: Matrices, data: Samples, pilot: Ints
    ) -> Choice:
        # Fewer rows weigh less against the same penalty.
        ridge = self._ridge and self._ridge * len(pilot) / len(data)
        return Tuner(matrix_of, data.take(pilot), ridge, self.intercept).best(functions)

    def _solve(self, K: Floats, ridges: Sequence[float], data: Samples) -> tuple[Floats, Floats]:
        T, solver, intercept = data.targets(), self.solver, self.intercept
        return kernel_ridge(
            K[None], np.array(ridges), T, data.weights, solver=solver, intercept=intercept
        )

    def _exact(self, data: Samples) -> tuple[KernelMachine, float]:
        bases = _bases(data.X)
        function, ridge = self._settings(data, bases, data.X.shape[1])
        K = function.values(bases(function.kernel))
        if ridge < min_ridge(K, data.weights):
            self.note("`C` was lowered to the most that the kernel's precision allows")
        A, c = self._solve(K, [ridge], data)
        return KernelMachine(function, data.X.copy(), A[0], c[0, 0]), ridge

    def _reduced(self, data: Samples, count: int) -> tuple[KernelMachine, float]:
        if self.landmarks == "auto":
            self.note(f"too many rows for an exact kernel, so `landmarks` was {count}")
        rng = np.random.default_rng(self.seed)
        landmarks = data.X[sample_rows(data.y, count, rng)]
        pilot = sample_rows(data.y, PILOT_ROWS, rng)
        X = data.X[pilot]
        bases = _bases(X)

        def on_pilot(function: KernelFunction) -> Floats:
            if count >= len(pilot):
                return function.values(bases(function.kernel))
            features = LandmarkFeatures(function, landmarks)(X)
            return features @ features.T

        functions = self._functions(bases, data.X.size * count)
        if len(functions) > 1:
            functions = [self._best(functions, on_pilot, data, pilot).function]
        return LandmarkFeatures(functions[0], landmarks).fit(data, self._ridge, self.intercept)

    @classmethod
    def score_grid(
        cls, candidates: Sequence[Self], data: Samples, folds: Sequence[Fold]
    ) -> list[Floats]:
        """Scores a grid, taking distances once for all folds and each kernel once for all C."""
        most = max(len(fold.train) for fold in folds)
        exact = all(model._landmark_count(most) == most for model in candidates)
        if not exact or not fits_in_memory(_MANY_COPIES * len(data) ** 2):
            return [separate_scores(candidates, data, fold) for fold in folds]
        bases, width = _bases(data.X), data.X.shape[1]
        labels = replace(data, X=data.X[:, :0])
        # Settings that no rows decide are the same in every fold.
        stated = [None if x._tunes else x._settings(labels, bases, width) for x in candidates]
        scored = [np.empty((len(candidates), len(fold.test), data.n_classes)) for fold in folds]
        for scores, fold in zip(scored, folds, strict=True):
            train, among = labels.take(fold.train), _part(bases, fold.train, fold.train)
            across = _part(bases, fold.test, fold.train)
            sharing: dict[tuple[KernelFunction, bool], dict[int, float]] = defaultdict(dict)
            for index, model in enumerate(candidates):
                function, ridge = stated[index] or model._settings(train, among, width)
                sharing[function, model.intercept][index] = ridge
            for (function, _), ridges in sharing.items():
                K, K_test = (function.values(part(function.kernel)) for part in (among, across))
                A, c = candidates[min(ridges)]._solve(K, list(ridges.values()), train)
                scores[list(ridges)] = K_test @ A + c
        return list(scored)


def _bases(X: Floats) -> Bases:
    return cache(lambda kernel: kernel_base(kernel, X, X))


def _part(bases: Bases, rows: Ints, columns: Ints) -> Bases:
    return cache(lambda kernel: bases(kernel).take(rows, axis=0).take(columns, axis=1))
