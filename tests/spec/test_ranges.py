from collections import Counter

import pytest

from medbench.core.draws import grid_choices
from medbench.core.errors import SpecError
from medbench.spec.loading import load_experiment


def step(**model):
    return load_experiment({"dataset": "diabetes", "model": model}).datasets[0].models[0].step


def span(start, stop, **keys):
    return {"from": start, "to": stop, **keys}


def test_a_range_may_be_on_a_log_scale():
    tune = step(name="svm", tune={"C": span(1e-3, 1e3, num=7, log=True)}).tune
    assert tune == {"C": [0.001, 0.01, 0.1, 1, 10, 100, 1000]}
    assert step(name="svm", tune={"C": span(1, 2, num=3)}).tune == {"C": [1, 1.5, 2]}


def test_whole_numbers_are_rounded_and_not_repeated():
    assert step(name="knn", tune={"k": span(1, 4, num=7, log=True)}).tune == {"k": [1, 2, 3, 4]}
    tune = {"n_estimators": span(10, 100, num=3, log=True), "max_features": span(0, 1, num=3)}
    tune = step(name="sklearn.ensemble.BaggingClassifier", tune=tune).tune
    assert repr(list(tune.values())) == "[[0.0, 0.5, 1.0], [10, 32, 100]]"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (span(0, 1, num=3, log=True), "above 0"),
        (span(1, 9, log=True), "how many"),
        (span(1, 9, num=3, step=2), "not both"),
        (span(1, 9, num=1), "≥ 2"),
        (span(1, 9, num=10**9), "up to"),
    ],
)
def test_a_bad_range_is_refused(keys, message):
    with pytest.raises(SpecError, match=message):
        step(name="svm", tune={"C": keys})


def test_draws_are_seeded_distinct_and_even():
    grid = {"a": [1, 2, 3], "b": [4, 5]}
    picks = [[tuple(x.values()) for x in grid_choices(grid, 3, seed)] for seed in range(400)]
    assert all(pick == sorted(set(pick)) and len(pick) == 3 for pick in picks)
    counts = Counter(x for pick in picks for x in pick)
    assert len(counts) == 6 and all(160 < count < 240 for count in counts.values())
    assert grid_choices(grid, 3, 7) == grid_choices(grid, 3, 7)
    assert grid_choices(grid, 99, 0) == grid_choices(grid, None, 0)
    assert len(grid_choices(dict.fromkeys("abcdefghij", range(1000)), 5, 0)) == 5


def test_draws_limit_the_tuning_of_a_grid_too_large_to_try(run):
    tune = {key: span(1e-3, 1e3, num=200, log=True) for key in ("C", "gamma")}
    with pytest.raises(SpecError, match="with `draws`"):
        step(name="kelm", tune=tune)
    with pytest.raises(SpecError, match="there is none"):
        step(name="kelm", draws=3)
    model = {"name": "kelm", "tune": tune, "draws": 1}
    (pick,) = step(**model).choices(seed=4)
    drawn, fixed = (
        (run(dataset="iris", model=x, cv="holdout", seed=4).folder / "predictions.csv").read_text()
        for x in (model, {"name": "kelm", **pick})
    )
    assert drawn == fixed
