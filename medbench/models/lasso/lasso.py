"""Logistic regression with an L1 or elastic-net penalty, chosen along a path."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Gt, Le

from medbench.core.arrays import Floats, Texts
from medbench.core.equation import LinearForm
from medbench.core.hazards import RiskSets
from medbench.core.method import Needs
from medbench.core.options import Count, Options, Positive
from medbench.core.samples import Samples
from medbench.core.splitting import Fold, count_units, kfold
from medbench.core.state import fitted
from medbench.models.lasso.path import HazardPath, Path, solve
from medbench.models.linear import LinearClassifier

_FOLDS = 5
# Each penalty is this share of the last, down to a thousandth of the first.
RATIO, N_PENALTIES = 10 ** (-1 / 13), 40
# The path ends after this many penalties that do no better on the held-out rows.
PATIENCE = 5
_ROUGH, _EXACT = 1e-2, 1e-6
_BISECTIONS = 8


@dataclass(kw_only=True, eq=False)
class Lasso(LinearClassifier, tag="lasso"):
    """Lasso regression: a penalty that leaves most features out.

    It minimises r·‖W‖₁ + ½(1 − r)·‖W‖² + C·Σ −log P(class | row), where r is `l1_ratio`. The
    intercept and `always` are not penalised, and two classes share one weight vector. With
    follow-up, the loss is the partial likelihood.
    """

    needs = Needs(scale="standard", weights=True, extremes=True, times=True)

    C: Annotated[
        Positive | None, "Weight of the loss; by default, the best log loss on five inner folds."
    ] = None
    l1_ratio: Annotated[
        float, Gt(0), Le(1), "Below 1, an elastic net, which keeps correlated features together."
    ] = 1.0
    max_features: Annotated[
        Count | None, "Lowers C until at most this many columns are used, besides `always`."
    ] = None

    C_: float = fitted()
    selected_: Annotated[Texts, "selected"] = fitted()
    is_hazard_: bool = fitted(default=False)

    @property
    def models_hazard(self) -> bool:
        return self.is_hazard_

    def selection(self) -> Texts:
        return np.array([], dtype=np.str_) if self.is_constant else self.selected_

    def linear_form(self) -> LinearForm:
        return LinearForm(self.weights_, self.offsets_)

    def chosen(self) -> Options:
        return {} if self.C_ == self.C else {"C": float(f"{self.C_:.3g}")}

    def _fit(self, data: Samples) -> None:
        # The path wants the columns without a penalty last, beside the intercept.
        is_always = data.columns.is_always
        order, n_free = np.argsort(is_always, kind="stable"), 1 + int(is_always.sum())
        X = data.X if n_free == 1 else data.X[:, order]
        mean = X.mean(axis=0)
        columns = np.ones((len(mean) + 1, len(data)))
        np.subtract(X.T, mean[:, None], out=columns[:-1])
        deviations = np.sqrt(np.vecdot(columns[:-1], columns[:-1]) / len(data))
        factors = np.ones(len(mean))
        if data.columns.unit is not None and len(mean) > len(data):
            # Scaling ignored wild values. Among thousands of genes, those that have one would
            # fill the signature, each to fit a single row. So they pay for their full spread.
            factors = np.maximum(deviations, 1)
            columns[:-1] /= factors[:, None]
        codes = np.arange(data.n_classes)[1 if data.n_classes == 2 else 0 :]
        truth = (data.y == codes[:, None]).astype(np.float64)
        weights, times = np.ones(len(data)) if data.weights is None else data.weights, data.times
        if times is None:
            path = Path(columns, truth, weights, n_free)
        else:
            path = HazardPath(columns, times, weights, n_free)
        W: Floats = path.W
        penalty = 1 / (self.C or 1)
        if n_free < len(columns):
            W, penalty = self._solved(path, data, (deviations / factors)[: len(columns) - n_free])
        self.C_ = self.C if self.C and penalty == 1 / self.C else 1 / penalty
        self.is_hazard_ = times is not None
        if times is not None:
            W[0, -1] += RiskSets(times).at(W[0] @ columns).log_baseline()
        if data.n_classes == 2:
            W = np.vstack([-W, W]) / 2
        self.offsets_ = W[:, -1] - W[:, :-1] / factors @ mean
        self.offsets_ -= self.offsets_.mean()
        self.weights_ = (W[:, :-1] / factors).take(np.argsort(order), axis=1)
        self.selected_ = data.columns.names[self.weights_.any(axis=0)]

    def _solved(self, path: Path, data: Samples, deviations: Floats) -> tuple[Floats, float]:
        """The weights and their penalty. `deviations` are those of the penalised columns."""
        # Above its entry a column's weight is 0, and above the ceiling every weight is.
        entries = np.abs(path.gradient[:, : len(deviations)]).max(axis=0) / self.l1_ratio
        ceiling = max(float(entries.max()), 1e-6)
        if self.C is None:
            head = _steps(ceiling, _ordinary_ceiling(entries, deviations))
            penalties = ceiling * RATIO ** np.arange(head + N_PENALTIES)
            penalties = penalties[: self._best_penalty(path, data, penalties, head) + 1]
        else:
            penalties = ceiling * RATIO ** np.arange(_steps(ceiling, 1 / self.C))
            penalties = np.append(penalties, 1 / self.C)
        return self._follow(path, penalties, ceiling)

    def _solve(self, paths: list[Path], penalty: float, tolerance: float) -> bool:
        return solve(paths, self.l1_ratio * penalty, (1 - self.l1_ratio) * penalty, tolerance)

    def _is_too_large(self, path: Path) -> bool:
        return self.max_features is not None and path.n_features() > self.max_features

    def _best_penalty(self, path: Path, data: Samples, penalties: Floats, head: int) -> int:
        """The position of the least log loss on held-out rows. The search passes `head`."""
        if count_units(data.y, data.groups) < 2:
            self.note("one patient is too few to choose the lasso's penalty; set C")
            return 0
        paths = [path.without(fold.test) for fold in inner_folds(data, self.seed)]
        best, least = 0, np.inf
        for index, penalty in enumerate(penalties):
            self._solve(paths, penalty, _ROUGH)
            loss = sum(inner.held_out_loss(path) for inner in paths)
            if loss < least * (1 - 1e-5):
                best, least = index, loss
            if index - max(best, head) >= PATIENCE or all(map(self._is_too_large, paths)):
                break
        return best

    def _follow(self, path: Path, penalties: Floats, ceiling: float) -> tuple[Floats, float]:
        """The weights at the last penalty, or at the least that `max_features` allows."""
        W, allowed, converged = path.W.copy(), ceiling, True
        for penalty in penalties:
            exact = self.max_features is not None or penalty == penalties[-1]
            converged = self._solve([path], penalty, _EXACT if exact else _ROUGH)
            if self._is_too_large(path):
                refused = penalty
                for _ in range(_BISECTIONS):
                    middle = (allowed * refused) ** 0.5
                    converged = self._solve([path], middle, _EXACT)
                    if self._is_too_large(path):
                        refused = middle
                    else:
                        W, allowed = path.W.copy(), middle
                break
            W, allowed = path.W.copy(), penalty
        if not converged:
            self.note("the lasso stopped short of its optimum; lower C")
        return W, float(allowed)


def inner_folds(data: Samples, seed: int) -> list[Fold]:
    return kfold(data.y, data.groups, _FOLDS, np.random.default_rng(seed))


def _steps(start: float, end: float) -> int:
    """The number of a path's penalties that lie between these two."""
    return max(int(np.log(end / start) / np.log(RATIO)), 0)


def _ordinary_ceiling(entries: Floats, deviations: Floats) -> float:
    """The ceiling if no column were wider than the median one. Wide ones enter far too early."""
    typical = float(np.median(deviations[deviations > 0])) if deviations.any() else 1.0
    return max(float((entries * typical / np.maximum(deviations, typical)).max()), 1e-6)
