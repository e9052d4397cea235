"""The `svm` model: a contest for each pair of classes, and their votes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations, pairwise
from typing import Annotated, Literal, Self

import numpy as np

from medbench.core.arrays import BLOCK_CELLS, Floats, Ints, row_blocks
from medbench.core.classifier import Classifier
from medbench.core.kernels import Kernel, kernel_base
from medbench.core.method import Needs
from medbench.core.options import Count, NonNegative, OnlyIf, Options, Positive, Unless
from medbench.core.samples import Samples
from medbench.core.splitting import Fold
from medbench.core.state import Saved, fitted
from medbench.models.baselines.svm.dual import Dual
from medbench.models.baselines.svm.gram import DENSE_ROWS, Gram
from medbench.models.baselines.svm.similarity import Similarity


@dataclass(frozen=True, eq=False)
class Contests(Saved, tag="svm_pairs"):
    """The SVMs of the pairs (0, 1), (0, 2), …. A positive margin favours a pair's second class."""

    # Support vectors, sorted by class × the rival class.
    beta: Annotated[Floats, "vectors × classes"]
    # Where each class's support vectors start, and where the last one's end.
    edges: Ints
    biases: Annotated[Floats, "pairs"]

    @classmethod
    def of(cls, beta: Floats, biases: Floats, y: Ints) -> tuple[Self, Ints]:
        """Builds the contests from every row's β, and also gives the support vectors' rows."""
        support = np.flatnonzero(beta.any(axis=1))
        support = support[y[support].argsort(kind="stable")]
        edges = y[support].searchsorted(np.arange(beta.shape[1] + 1))
        return cls(beta[support], edges, biases), support

    def _pairs(self) -> Ints:
        return np.array(list(combinations(range(self.beta.shape[1]), 2))).T

    def sums(self, K: Floats) -> Floats:
        """The sums Σ β·k as rows × pairs, from kernel values with the support vectors."""
        if len(self.biases) == 1:
            return np.asarray(K @ self.beta.sum(axis=1, keepdims=True))
        by_class = np.array([K[:, a:b] @ self.beta[a:b] for a, b in pairwise(self.edges)])
        first, second = self._pairs()
        return (by_class[first, :, second] + by_class[second, :, first]).T

    def vote(self, sums: Floats) -> Floats:
        """Class scores: the margin for two classes, else wins plus under ⅓ for summed margins."""
        margins, n_classes = sums + self.biases, self.beta.shape[1]
        if n_classes == 2:
            return np.hstack([margins / -2, margins / 2])
        first, second = self._pairs()
        table = np.zeros((len(margins), n_classes, n_classes))
        table[:, second, first], table[:, first, second] = margins, -margins
        total = table.sum(axis=2)
        scores: Floats = (table > 0).sum(axis=2) + total / (3 * (np.abs(total) + 1))
        return scores


@dataclass(kw_only=True, eq=False)
class SVM(Classifier, tag="svm"):
    """Support vector machine: a soft margin for each pair of classes, and a vote among them.

    It minimises ½‖w‖² + C·Σ max(0, 1 − y·f(x)), where f(x) = w·φ(x) + b.
    """

    needs = Needs(scale="standard", weights=True)
    rows_kept = "its support vectors"

    C: Annotated[Positive, "Cost of a row inside the margin; smaller is smoother."] = 1.0
    kernel: Annotated[Kernel, "The similarity of two rows."] = "rbf"
    gamma: Annotated[
        Positive | Literal["scale", "auto"],
        Unless("kernel", "linear"),
        "The kernel's γ; `scale` is 1/(columns × variance), and `auto` is 1/columns.",
    ] = "scale"
    degree: Annotated[Count, OnlyIf("kernel", "poly"), "The power of the `poly` kernel."] = 3
    coef0: Annotated[
        NonNegative, OnlyIf("kernel", "poly"), "The constant inside the `poly` kernel."
    ] = 0.0
    tol: Annotated[Positive, "The largest violation of the KKT conditions that is left."] = 1e-3

    similarity_: Similarity = fitted()
    contests_: Contests = fitted()
    vectors_: Floats = fitted()

    def _fit(self, data: Samples) -> None:
        self.similarity_ = self._similarity(data.X)
        beta, biases, converged = self._solve(data, Gram(data.X, self.similarity_))
        if not converged:
            self.note("the SVM stopped short of its tolerance; lower C")
        self.contests_, support = Contests.of(beta, biases, data.y)
        self.vectors_ = data.X[support]
        if self.kernel == "linear":
            # A linear contest is one weight vector, however many rows support it.
            self.vectors_ = np.ascontiguousarray(self.contests_.sums(self.vectors_.T))

    def _scores(self, X: Floats) -> Floats:
        contests, scores = self.contests_, []
        width = self.size() + len(self.present_) ** 2
        for rows in row_blocks(len(X), width, max(BLOCK_CELLS, self.vectors_.size)):
            if self.kernel == "linear":
                sums: Floats = X[rows] @ self.vectors_
            else:
                sums = contests.sums(self.similarity_(X[rows], self.vectors_))
            scores.append(contests.vote(sums))
        return np.concatenate(scores)

    @property
    def coef_(self) -> Floats:
        """With the linear kernel, each pair of classes' weights, in favour of its second."""
        return self.vectors_.T if self.kernel == "linear" else super().coef_

    def size(self) -> int:
        return len(self.contests_.beta)

    def chosen(self) -> Options:
        settled = isinstance(self.gamma, str) and self.kernel != "linear"
        return {"gamma": self.similarity_.gamma} if settled else {}

    def _similarity(self, X: Floats) -> Similarity:
        if self.kernel == "linear":
            gamma = 1.0
        elif self.gamma == "scale":
            # The Laplacian kernel's distances grow with the deviation, not with its square.
            spread = _variance(X) ** (0.5 if self.kernel == "laplacian" else 1)
            gamma = 1 / (X.shape[1] * spread) if spread else 1.0
        else:
            gamma = 1 / X.shape[1] if self.gamma == "auto" else self.gamma
        return Similarity(self.kernel, gamma, self.degree, self.coef0)

    def _solve(
        self, data: Samples, gram: Gram, start: Floats | None = None
    ) -> tuple[Floats, Floats, bool]:
        """Each row's β against each other class, each pair's bias, and whether all converged.

        `start` is another answer's β/C, so rows that were at their bound stay at it.
        """
        beta = np.zeros((len(data), data.n_classes)) if start is None else start * self.C
        costs = np.full(len(data), self.C) if data.weights is None else self.C * data.weights
        biases, converged = [], True
        for first, second in combinations(range(data.n_classes), 2):
            rows: Ints = ((data.y == first) | (data.y == second)).nonzero()[0]
            is_second, cost = data.y[rows] == second, costs[rows]
            rival, high = np.where(is_second, first, second), cost * is_second
            dual, begin = Dual(2.0 * is_second - 1, high - cost, high), beta[rows, rival]
            solved = gram.solve(rows, dual, begin if start is None else dual.snap(begin), self.tol)
            beta[rows, rival] = solved.beta
            biases.append(solved.bias)
            converged &= solved.converged
        return beta, np.array(biases), converged

    @classmethod
    def score_grid(
        cls, candidates: Sequence[Self], data: Samples, folds: Sequence[Fold]
    ) -> list[Floats]:
        """Scores a grid on shared distances, starting each C from the answer of the one below."""
        return [cls._score_fold(candidates, data.take(x.train), data.X[x.test]) for x in folds]

    @staticmethod
    def _score_fold(candidates: Sequence["SVM"], train: Samples, test: Floats) -> Floats:
        paths: dict[Similarity, list[int]] = defaultdict(list)
        for index in sorted(range(len(candidates)), key=lambda index: candidates[index].C):
            paths[candidates[index]._similarity(train.X)].append(index)
        among = cache(lambda kernel: kernel_base(kernel, train.X, train.X))
        across = cache(lambda kernel: kernel_base(kernel, test, train.X))
        scores = np.empty((len(candidates), len(test), train.n_classes))
        for similarity, indices in paths.items():
            gram, start = Gram(train.X, similarity, partial(among, similarity.kernel)), None
            fits = []
            for index in indices:
                beta, biases, converged = candidates[index]._solve(train, gram, start)
                start = beta / candidates[index].C if converged else None
                fits.append(Contests.of(beta, biases, train.y))
            for rows in row_blocks(len(test), len(train), DENSE_ROWS**2):
                if rows == slice(0, len(test)):
                    K = similarity.values(across(similarity.kernel))
                else:
                    K = similarity(test[rows], train.X)
                for index, (contests, support) in zip(indices, fits, strict=True):
                    scores[index, rows] = contests.vote(contests.sums(K.take(support, axis=1)))
        return scores


def _variance(X: Floats) -> float:
    """The variance of all the values, with no temporary unless the mean would swamp it."""
    mean_square = float(np.vdot(X, X)) / X.size
    variance = mean_square - float((np.ones(len(X)) @ X).mean() / len(X)) ** 2
    return variance if variance > 1e-4 * mean_square else float((X - X.flat[0]).var())
