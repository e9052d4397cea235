"""k nearest neighbours, by brute force in blocks of rows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal, Self

import numpy as np

from medbench.core.arrays import BLOCK_CELLS, Floats, Ints, row_blocks
from medbench.core.classifier import ProbabilisticClassifier
from medbench.core.errors import FitError
from medbench.core.kernels import manhattan_distances, squared_distances
from medbench.core.method import Needs
from medbench.core.options import Count
from medbench.core.samples import Samples
from medbench.core.splitting import Fold
from medbench.core.state import fitted

# Distances that differ by less than this share of the terms that made them are equal.
_ROUNDING = 1e-13


@dataclass(kw_only=True, eq=False)
class KNN(ProbabilisticClassifier, tag="knn"):
    """k nearest neighbours: the closest training rows vote.

    Rows that tie for the last place share it, so the order of the file never matters.
    """

    needs = Needs(scale="standard", weights=True)
    rows_kept = "every row, with its class"

    k: Annotated[Count, "Neighbours that vote."] = 5
    weights: Annotated[
        Literal["uniform", "distance"], "Equal votes, or votes of 1 over the distance."
    ] = "uniform"
    metric: Annotated[Literal["euclidean", "manhattan"], "The distance."] = "euclidean"

    origin_: Annotated[Floats | None, "features"] = fitted()
    X_: Annotated[Floats, "rows × features"] = fitted()
    y_: Annotated[Ints, "rows"] = fitted()
    row_weights_: Annotated[Floats | None, "rows"] = fitted()

    def _fit(self, data: Samples) -> None:
        if self.k > len(data):
            self.note("k is more than the training rows, so all of them vote")
        # Far from the origin, distances by inner products lose their digits.
        first, others = data.X[0], data.X[1:4]
        remote = first @ first > 1e4 * np.square(others - first).sum()
        self.origin_ = first.copy() if remote else None
        self.X_ = np.ascontiguousarray(self._moved(data.X))
        self.y_, self.row_weights_ = data.y, data.weights

    def _moved(self, X: Floats) -> Floats:
        return X if self.origin_ is None else X - self.origin_

    def _scores(self, X: Floats) -> Floats:
        shares: Floats = self._shares(X, [self])[0]
        return shares

    def _shares(self, X: Floats, voters: Sequence[Self]) -> Floats:
        """Vote shares (voters × rows × classes), from one search for the most neighbours."""
        n_train, n_classes = len(self.X_), len(self.present_)
        most = min(max(voter.k for voter in voters), n_train)
        votes = np.empty((len(voters), len(X), n_classes))
        # Each block reads all the training rows, so it is never much smaller than they are.
        for block in row_blocks(len(X), n_train, max(BLOCK_CELLS, self.X_.size // 2)):
            distances, magnitude = self._distances(self._moved(X[block]))
            nearest = np.sort(np.partition(distances, most - 1, axis=1)[:, :most], axis=1)
            if not np.isfinite(nearest).all():
                raise FitError("The distances overflow. Scale the columns.")
            slack = _ROUNDING * (nearest + magnitude[:, None])
            candidates = np.flatnonzero(distances <= nearest[:, -1:] + slack[:, -1:])
            (row, neighbour), distance = np.divmod(candidates, n_train), distances.take(candidates)
            ballot = row * n_classes + self.y_[neighbour]
            for tally, voter in zip(votes[:, block], voters, strict=True):
                k = min(voter.k, n_train)
                radius, margin = nearest[row, k - 1], slack[row, k - 1]
                inside = distance < radius - margin
                tied = ~inside & (distance <= radius + margin)
                votes_left = k - np.bincount(row, inside)
                vote = np.where(tied, (votes_left / np.bincount(row, tied))[row], inside)
                if voter.weights == "distance":
                    # Rows that the query coincides with take the whole vote.
                    same, any_same = distance <= slack[row, 0], nearest[:, 0] <= slack[:, 0]
                    length = np.sqrt(distance) if self.metric == "euclidean" else distance
                    vote *= np.divide(1, length, out=same * 1.0, where=~any_same[row])
                if self.row_weights_ is not None:
                    vote *= self.row_weights_[neighbour]
                tally[:] = np.bincount(ballot, vote, tally.size).reshape(tally.shape)
        votes /= votes.sum(axis=2, keepdims=True)
        return votes

    def _distances(self, X: Floats) -> tuple[Floats, Floats]:
        """Distances (squared, if Euclidean), and the size of the terms that cancelled in them."""
        if self.metric == "manhattan":
            return manhattan_distances(X, self.X_), np.zeros(len(X))
        return squared_distances(X, self.X_), np.vecdot(X, X)

    @classmethod
    def score_grid(
        cls, candidates: Sequence[Self], data: Samples, folds: Sequence[Fold]
    ) -> list[Floats]:
        """Scores a grid, with one search for all the candidates that share a metric."""
        by_metric: dict[str, list[int]] = defaultdict(list)
        for index, model in enumerate(candidates):
            by_metric[model.metric].append(index)
        scored = [np.empty((len(candidates), len(fold.test), data.n_classes)) for fold in folds]
        for scores, fold in zip(scored, folds, strict=True):
            train, test = data.take(fold.train), data.X[fold.test]
            for indices in by_metric.values():
                voters = [candidates[index] for index in indices]
                scores[indices] = replace(voters[0]).fit_samples(train)._shares(test, voters)
        return list(scored)
