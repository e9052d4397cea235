"""fast-select's side of the CFS and ReliefF comparisons. Compiling is not timed."""

from fast_select import CFS, ReliefF

from benchmarks.peers.timing import Timed, timed


def cfs(X, y, training_sets) -> Timed:
    """The time to choose from all rows, and the columns chosen from each training set."""
    selector = CFS(backend="cpu", n_jobs=1)
    chosen = [selector.fit(X[rows], y[rows]).selected_indices_.tolist() for rows in training_sets]
    return Timed(timed(lambda: selector.fit(X, y)).seconds, chosen)


def relieff(X, y) -> Timed:
    selector = ReliefF(100, discrete_limit=2, n_neighbors=10, backend="cpu", n_jobs=1).fit(X, y)
    return timed(lambda: selector.fit(X, y).feature_importances_)
