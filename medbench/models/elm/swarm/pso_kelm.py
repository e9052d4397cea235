"""The `pso_kelm` model (Du et al. 2016): a particle is C and γ, and may hold a layer too."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal, cast

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.kernels import squared_distances
from medbench.core.options import Options, Positive
from medbench.core.samples import Samples
from medbench.models.elm.kernel.kelm import KELM
from medbench.models.elm.kernel.landmarks import Landmarks, landmark_count
from medbench.models.elm.kernel.solve import kernel_ridge
from medbench.models.elm.kernel.tuner import GAMMAS, PILOT_ROWS, RIDGES, sample_rows, typical
from medbench.models.elm.layer import HiddenLayer
from medbench.models.elm.swarm.model import Landscape, Machine, SwarmClassifier
from medbench.models.elm.swarm.space import LayerSpace


@dataclass(kw_only=True, eq=False)
class PSOKELM(SwarmClassifier, tag="pso_kelm"):
    """Kernel ELM (RBF) tuned by a particle swarm, and solved by Cholesky decomposition.

    A particle's fitness is its squared error on held-out training rows.
    """

    rows_kept = "the rows on which its kernel is centred"

    search: Annotated[
        Literal["hyperparameters", "input_weights"],
        "Search C and γ alone, or also a layer of `hidden` nodes that feeds the kernel.",
    ] = "hyperparameters"
    C: Annotated[Positive | Literal["auto"], "Inverse penalty; `auto` has it searched."] = "auto"
    gamma: Annotated[Positive | Literal["auto"], "The kernel's γ; `auto` has it searched."] = "auto"
    intercept: Annotated[bool, "An unpenalised output bias."] = True
    landmarks: Landmarks = "auto"

    @property
    def _has_layer(self) -> bool:
        return self.search == "input_weights"

    def _fit(self, data: Samples) -> None:
        self._head(len(data)).check_size(len(data))
        if len(data) > PILOT_ROWS:
            self.note(f"the swarm was judged on a sample of {PILOT_ROWS} rows")
        if not self._has_layer and "auto" not in (self.C, self.gamma):
            self.note("`C` and `gamma` were both given, so the swarm had nothing to search")
        super()._fit(data)
        self.notes_ += self._best.notes_

    def _landscape(self, data: Samples, rng: np.random.Generator) -> Landscape:
        return KernelLandscape(self, data, rng)

    def _head(self, n_rows: int, C: float = 1.0, gamma: float = 1.0) -> KELM:
        return KELM(
            seed=self.seed,
            kernel="rbf",
            C=C,
            gamma=gamma,
            intercept=self.intercept,
            solver=self.solver,
            landmarks=landmark_count(self.landmarks, n_rows, tunes=True),
        )

    @property
    def _best(self) -> KELM:
        return cast(FedKernel, self.machines_[-1]).head

    def size(self) -> int:
        return self._best.size()

    def chosen(self) -> Options:
        return {x: getattr(self._best, x) for x in ("C", "gamma") if getattr(self, x) == "auto"}


@dataclass(frozen=True, eq=False)
class FedKernel(Machine, tag="layer_and_kernel"):
    layer: HiddenLayer | None
    head: KELM

    def __call__(self, X: Floats) -> Floats:
        return self.head.machine_(X if self.layer is None else self.layer(X))


class KernelLandscape(Landscape):
    """The search of `pso_kelm`. A particle is log(1/C), log γ, then any layer."""

    space: LayerSpace | None = None

    def __init__(self, model: PSOKELM, data: Samples, rng: np.random.Generator) -> None:
        judged = data.take(sample_rows(data.y, PILOT_ROWS, rng))
        super().__init__(data, judged, model.validation, rng)
        self.model, self.dimensions, self.cells = model, 2, len(self.X) ** 2
        if not model._has_layer:
            self.distances = squared_distances(self.X, self.X)[None, :, : self.cut].copy()
        else:
            self.space = LayerSpace(data.X, self.X, model.hidden, model.activation, model.init)
            self.dimensions += self.space.dimensions
            self.cells = max(self.cells, model.hidden * len(data))

    def _decoded(self, positions: Floats) -> tuple[Floats, Floats, Floats]:
        """Distances from every row to the fitted ones, the ridges, and the values of γ."""
        if self.space is None:
            distances = self.distances
        else:
            H = self.space.hidden(positions[:, 2:]).mT
            distances = squared_distances(H, H[:, : self.cut])
        C, gamma, ones = self.model.C, self.model.gamma, np.ones(len(positions))
        ridges = _along(RIDGES, positions[:, 0]) if C == "auto" else ones / C
        if gamma != "auto":
            return distances, ridges, ones * gamma
        mean = typical("rbf", distances[:, : self.cut])
        return distances, ridges, _along(GAMMAS, positions[:, 1]) / mean

    def held_out(self, positions: Floats) -> tuple[Floats, Floats]:
        distances, ridges, gammas = self._decoded(positions)
        K = distances * -gammas[:, None, None]
        np.exp(K, out=K)
        solver, intercept = self.model.solver, self.model.intercept
        A, c = kernel_ridge(
            K[:, : self.cut], ridges, self.T, self.weights, solver=solver, intercept=intercept
        )
        return K[:, self.cut :] @ A + c, A

    def machine(self, position: Floats) -> FedKernel:
        _, ridges, gammas = self._decoded(position[None])
        head = self.model._head(len(self.data), 1 / ridges.item(), gammas.item())
        if self.space is None:
            return FedKernel(None, head.fit_samples(self.data))
        layer = self.space.layer(position[2:])
        return FedKernel(layer, head.fit_samples(replace(self.data, X=layer(self.data.X))))


def _along(grid: Floats, indices: Floats) -> Floats:
    """Maps [−1, 1] onto the grid's range, on a log scale."""
    values: Floats = grid[0] * (grid[-1] / grid[0]) ** ((indices.astype(np.float64) + 1) / 2)
    return values
