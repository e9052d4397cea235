"""Plans a cell's few refits: for its importances, and without its strongest predictors.

Their cost is bounded by counts and never by the clock, so every run gives the same figures.
"""

from dataclasses import replace

import numpy as np

from medbench.core.arrays import taken
from medbench.core.digests import digest
from medbench.core.samples import Samples
from medbench.core.splitting import holdout, kfold
from medbench.engine.jobs import Job, keys_of
from medbench.engine.plan import Plan
from medbench.engine.schemes import Split
from medbench.engine.seeds import Purpose, generator
from medbench.engine.shuffling import MAX_FEATURES
from medbench.engine.task import Task
from medbench.records.run import Cell
from medbench.spec.building import columns_read_by
from medbench.spec.experiment import CV

_MAX_REFITS, _FEWEST_FOLDS = 5, 3
# Wide data get one refit for this many of the cell's own fits.
_WIDE, _FITS_A_REFIT = 500, 10
# Refits end once they have tested this many rows, and none tests more than twice as many.
_ENOUGH_ROWS = 1_000
# Shuffles are repeated while all the predictions stay within this number of rows.
_PREDICTIONS, _MAX_SHUFFLES = 30_000, 5
# A cell is refitted on all of its own splits if they are this few, and test this few rows in all.
_MAX_OWN_SPLITS, _MAX_OWN_ROWS = 15, 5_000


def importance_jobs(plan: Plan, cell: Cell, cv: CV) -> list[Job]:
    """The refits of one cell. Images and an existing score have none."""
    own = _own_jobs(plan, cell)
    data, task = own[0]
    if data.columns.image_shape is not None or columns_read_by(cell.model) is not None:
        return []
    is_wide, seed = len(data.columns) > _WIDE, task.settings.seed
    n_refits = min(len(own) // _FITS_A_REFIT or 1, _MAX_REFITS) if is_wide else _MAX_REFITS
    candidates = [job.task.split for job in own]
    if cv.scheme == "fixed":
        candidates = candidates[:1]
    elif cv.scheme != "holdout":
        candidates = [split for split in candidates if split.repeat == 0]
        if not (cv.by or cv.column):
            n_folds = min(max(n_refits, _FEWEST_FOLDS), len(candidates))
            candidates = _folds(data, task, n_folds, seed)
    splits, n_rows = [], 0
    for split in candidates[:n_refits]:
        if n_rows < _ENOUGH_ROWS:
            splits.append(_thinned(split, task, seed))
            n_rows += len(splits[-1].test)
    each = n_rows * min(len(data.columns), MAX_FEATURES)
    shuffles = 1 if is_wide else int(np.clip(_PREDICTIONS // each, 1, _MAX_SHUFFLES))
    jobs = []
    for split in splits:
        purpose = f"importance {split.repeat} {split.fold} {shuffles}"
        models = ((digest(cell.keys[0], purpose, split.test, split.withheld), cell.model),)
        jobs.append(Job(data, replace(task, split=split, models=models, shuffles=shuffles)))
    return jobs


def jobs_without(plan: Plan, cell: Cell, cv: CV, names: tuple[str, ...]) -> list[Job]:
    """The refits without these predictors: on the cell's own splits, or else on importance's."""
    jobs, keys = _own_jobs(plan, cell), cell.keys
    data, tasks = jobs[0].data, [job.task for job in jobs]
    if len(tasks) > _MAX_OWN_SPLITS or sum(len(x.split.test) for x in tasks) > _MAX_OWN_ROWS:
        jobs = importance_jobs(plan, cell, cv)
        keys, tasks = keys_of(jobs), [replace(job.task, shuffles=0) for job in jobs]
    # A constant tells a model nothing, and is still there for an option that names its column.
    data = replace(data, X=np.where(np.isin(data.columns.names, names), 0.0, data.X))
    return [
        Job(data, replace(task, models=((digest(key, "without", *sorted(names)), cell.model),)))
        for key, task in zip(keys, tasks, strict=True)
    ]


def _own_jobs(plan: Plan, cell: Cell) -> list[Job]:
    by_key = {key: job for job in plan.jobs for key, _ in job.task.models}
    return [by_key[key] for key in cell.keys]


def _folds(data: Samples, task: Task, count: int, seed: int) -> list[Split]:
    """Folds that are fewer and larger than the run's, to cost less and have rows to shuffle."""
    rows = np.flatnonzero(task.split.pool & task.outcome.known).astype(np.int32)
    rng = generator(seed, Purpose.IMPORTANCE)
    folds = kfold(task.outcome.strata[rows], taken(data.groups, rows), count, rng)
    return [Split(0, at, rows[fold.test], task.split.pool) for at, fold in enumerate(folds)]


def _thinned(split: Split, task: Task, seed: int) -> Split:
    """The split with fewer test rows. Those that are left out are still not trained on."""
    if (excess := len(split.test) - 2 * _ENOUGH_ROWS) <= 0:
        return split
    rng = generator(seed, Purpose.IMPORTANCE, 1)
    kept = holdout(
        task.outcome.strata[split.test], taken(task.patients, split.test), excess, rng
    ).train
    withheld = split.test if split.withheld is None else np.append(split.test, split.withheld)
    return replace(split, test=split.test[kept], withheld=withheld)
