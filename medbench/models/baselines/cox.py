"""Cox's proportional hazards model, or with competing events that of Fine and Gray."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from medbench.core.arrays import Floats
from medbench.core.caller_inputs import one_for_each_row
from medbench.core.errors import FitError
from medbench.core.method import Needs
from medbench.core.samples import Samples
from medbench.core.times import CENSORED, COMPETING, EVENT, Times
from medbench.models.baselines import partial_likelihood
from medbench.models.baselines.likelihood import Estimate
from medbench.models.baselines.logistic import Logistic, cheap_axes
from medbench.models.baselines.partial_likelihood import log_baseline

# Its fits take many more steps than logistic regression's, so the rows' span pays for longer.
_MAX_SPAN = 5_000


@dataclass(kw_only=True, eq=False)
class Cox(Logistic, tag="cox"):
    """Cox regression: for follow-up, with Efron's ties and an L2 penalty by default.

    It minimises ½‖w‖² − C·log partial likelihood, over all the follow-up. With competing events
    it is the regression of Fine and Gray. The risk by the horizon is 1 − exp(−exp(s)).
    """

    requires_times = True

    @property
    def needs(self) -> Needs:
        return replace(super().needs, times=True)

    @property
    def models_hazard(self) -> bool:
        return True

    def fit_times(self, X: ArrayLike, time: ArrayLike, status: ArrayLike, horizon: float) -> Self:
        """Fits to arrays. A status is 0 if censored, 1 for the event and 2 for a competing one."""
        n_rows = np.shape(X)[0]
        ends = one_for_each_row(status, n_rows, "status").astype(np.intp)
        times = Times(one_for_each_row(time, n_rows, "time").astype(float), ends, horizon)
        if not np.isin(ends, (CENSORED, EVENT, COMPETING)).all() or not (times.time >= 0).all():
            raise FitError("Each status must be 0, 1 or 2, and each time a number from 0 up.")
        data, self.classes_ = self._samples(X, times.has_event * 1, None, None)
        return self._fit_for_caller(replace(data, times=times))

    def _fit(self, data: Samples) -> None:
        if data.times is None:
            raise FitError("`cox` needs follow-up: `time` in a spec, or `fit_times` in Python.")
        super()._fit(data)

    def _penalised(self, X: Floats, data: Samples) -> tuple[Floats, Floats]:
        free, C = self._free_terms(data), None if self.C == "auto" else self.C
        coordinates, lift = cheap_axes(X, 2, free, _MAX_SPAN)
        fit = partial_likelihood.penalised(coordinates, data, C, int(free.sum()))
        self.C_ = fit.C
        weights = lift(fit.weights[None])[0]
        return np.array([0 * weights, weights]), np.array([0, log_baseline(X @ weights, data)])

    def _maximised(self, X: Floats, names: list[str], data: Samples) -> Estimate:
        estimate = partial_likelihood.maximised(X, names, data)
        baseline = log_baseline(X @ estimate.coefficients, data)
        return estimate._replace(coefficients=np.append(estimate.coefficients, baseline)[None])
