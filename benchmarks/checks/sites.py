"""How often the prediction interval holds a new site's true AUC.

python -m benchmarks.checks.sites [STUDIES]

Each site has 200 patients, 60 with the outcome. Scores are normal, and the distance between the
classes is normal over sites, around an AUC of 78%.
"""

import sys

import numpy as np
from scipy.special import ndtr, ndtri

from medbench.core.truth import Truth
from medbench.stats.evaluation import Evaluation
from medbench.stats.meta_analysis import pool
from medbench.stats.predictions import Design, PredictionSet

_PATIENTS, _EVENTS, _DISTANCE = 200, 60, 1.1
_SITES, _I2 = (5, 10, 20), (0.25, 0.5, 0.75)
_Y = (np.arange(_PATIENTS) < _EVENTS).astype(int)
_DESIGN = Design(
    scheme="test set",
    truth=Truth(codes=_Y, n_classes=2, positive=1, weights=np.ones(_PATIENTS)),
    split=np.zeros(_PATIENTS, int),
    patient=np.arange(_PATIENTS),
    repeat=np.zeros(1, int),
)


def site(distance: float, rng: np.random.Generator) -> Evaluation:
    score = rng.normal(size=_PATIENTS) + distance * _Y
    return Evaluation(PredictionSet(_DESIGN, (score > 0.5).astype(int), np.c_[-score, score]))


def distance_of(auc: float) -> float:
    return float(np.sqrt(2) * ndtri(auc))


def coverage(n_sites: int, spread: float, n_studies: int, rng: np.random.Generator) -> str:
    """Gives the % of new sites in the prediction interval, and of means in the mean's interval."""
    new, mean = [], []
    for _ in range(n_studies):
        result = pool([site(x, rng) for x in rng.normal(_DISTANCE, spread, n_sites)], "auc")
        assert result is not None
        low, high = ((distance_of(x) - _DISTANCE) / spread for x in (result.new_lo, result.new_hi))
        # The exact chance that a new site falls inside, which is steadier than drawing one.
        new.append(ndtr(high) - ndtr(low))
        mean.append(distance_of(result.lo) <= _DISTANCE <= distance_of(result.hi))
    error = np.std(new) / np.sqrt(n_studies)
    return f"{100 * np.mean(new):.1f} ± {100 * error:.1f} ({100 * np.mean(mean):.1f})"


def main(n_studies: int = 1000) -> None:
    rng = np.random.default_rng(0)
    within = np.var([distance_of(site(_DISTANCE, rng).value("auc")) for _ in range(5000)])
    print("| Sites |", " | ".join(f"I² of {x:.0%}" for x in _I2), "|")
    print("| --- " * (len(_I2) + 1) + "|")
    for n_sites in _SITES:
        cells = (coverage(n_sites, np.sqrt(within * x / (1 - x)), n_studies, rng) for x in _I2)
        print(f"| {n_sites} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
