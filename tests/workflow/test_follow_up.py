"""A study with follow-up, from its file to a later cohort."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import medbench
from medbench.core.errors import DataError, MedbenchError
from medbench.core.findings import StopError
from medbench.data.loading import load_dataset
from medbench.engine.plan import make_plan
from medbench.spec.loading import load_experiment
from tests.frames import entry, load
from tests.timed import followed, timed, times_of

FIXED = {"scheme": "fixed"}


def dataset_of(frame, **keys):
    return load(**timed(frame, **keys))


def test_every_measure_follows_from_the_weighted_predictions(run):
    frame = followed(competing=0.05)
    dataset = timed(frame, subgroups=["sex"])
    models = ["cox", "auto", "logistic", {"name": "knn", "tune": {"k": [5, 25]}}]
    results = run(dataset=dataset, model=models, cv={"folds": 3}, report=True, importance=True)
    times = times_of(frame)
    for cell in results.summary.itertuples():
        rows = results.predictions[results.predictions.model == cell.model].sort_values("row")
        np.testing.assert_allclose(rows[["time", "weight"]].T, [times.time, times.weights()])
        assert ((rows.truth == "") == times.is_lost).all() and rows.score_1.notna().all()
        aucs = [
            metrics.roc_auc_score(x.truth == "1", x.score_1, sample_weight=x.weight)
            for _, x in rows.groupby("fold")
        ]
        assert cell.auc == pytest.approx(np.mean(aucs))
        assert cell.observed_risk == pytest.approx(times.incidence(np.array([5]))[0])
        assert cell.brier == pytest.approx(
            metrics.brier_score_loss(rows.truth == "1", rows.score_1, sample_weight=rows.weight)
        )
        assert abs(cell.oe_ratio - 1) < 0.12 and 0.6 < cell.c_index < cell.c_index_hi
    page = (results.folder / "report.html").read_text("utf-8")
    for words in ("Fine and Gray", "Aalen-Johansen", "median follow-up", "by time 5", "Riley"):
        assert words in page
    pd.testing.assert_frame_equal(medbench.rebuild(results.folder).summary, results.summary)


def test_with_nobody_lost_a_score_has_the_measures_of_the_plain_label(run):
    frame = followed(censoring=1e9).assign(risk=lambda x: 1 / (1 + np.exp(-x.a)))
    frame = frame.assign(status=(frame.time < 7) * 1, time=frame.time.clip(upper=7))
    plain = frame.assign(status=(frame.time <= 5) * 1).drop(columns="time")
    score = {"name": "score", "column": "risk"}
    ours = run(dataset=timed(frame), model=score).summary.select_dtypes(float)
    theirs = run(dataset={"path": plain, "label": "status"}, model=score).summary
    shared = [x for x in ours if x in theirs and not x.endswith("seconds")]
    assert "c_index" not in theirs and len(shared) > 60
    pd.testing.assert_frame_equal(ours[shared], theirs[shared])


def test_a_model_that_takes_no_weights_only_ranks_until_it_is_calibrated(run):
    plug_in = {"name": "sklearn.neighbors.KNeighborsClassifier", "n_neighbors": 25}
    models = [plug_in | {"as": "raw"}, plug_in | {"as": "fixed", "calibrate": True}]
    summary = run(dataset=timed(followed(600, censoring=4)), model=models, cv={"folds": 3}).summary
    assert np.isnan(summary.oe_ratio[0]) and summary.oe_ratio[1] == pytest.approx(1, abs=0.1)


def test_no_other_time_or_horizon_is_served_a_stored_fit():
    def keys(frame, **more):
        spec = {"dataset": timed(frame, **more), "model": "cox"}
        return set(make_plan(load_experiment(spec)).cohorts[0].cells[0].keys)

    frame = followed()
    moved = frame.assign(time=frame.time.mask(frame.time == frame.time.max(), frame.time.max() + 1))
    assert keys(frame) == keys(frame.copy())
    assert not keys(frame) & (keys(moved) | keys(frame, horizon=5 + 1e-9))


@pytest.mark.parametrize("model", ["cox", "auto", "lasso", {"name": "svm", "calibrate": True}])
def test_no_test_rows_time_reaches_training(run, model):
    later = followed(200, seed=1)
    scores = [
        run(dataset=timed(followed(), test={"path": x}), model=model, cv=FIXED).predictions.score_1
        for x in (later, later.assign(time=later.time[::-1].to_numpy()))
    ]
    assert scores[0].tolist() == scores[1].tolist()


def test_each_site_that_is_left_out_has_its_own_weights(run):
    sites = [followed(200, x, censoring).assign(centre=x) for x, censoring in enumerate((4, 40))]
    dataset = timed(pd.concat(sites, ignore_index=True), site="centre", keep="*")
    rows = run(dataset=dataset, model="cox", cv={"scheme": "loo", "by": "site"}).predictions
    np.testing.assert_allclose(rows.weight, np.concatenate([times_of(x).weights() for x in sites]))


@pytest.mark.parametrize("model", ["cox", "auto", "lasso", "logistic"])
def test_validate_is_a_run_with_a_test_file_and_recalibration_mends_the_risks(tmp_path, run, model):
    def sicker(n, seed):
        return followed(n, seed).assign(time=lambda x: x.time / 1.6)

    spec = {"dataset": timed(followed(), test={"path": sicker(3000, 1)}), "model": model}
    medbench.fit(spec, path := tmp_path / "model")
    later = sicker(3000, 1).rename(columns={"time": "fu"})
    with pytest.raises(DataError, match="--time"):
        medbench.validate(path, later, tmp_path / "a")
    keys = {"time": "fu", "recalibrate": (copy := tmp_path / "copy"), "report": False}
    found, measures = (
        medbench.validate(path, later, tmp_path / "a", **keys).summary,
        ["auc", "oe_ratio_lo", "c_index"],
    )
    pd.testing.assert_frame_equal(found[measures], run(cv=FIXED, **spec).summary[measures])
    assert found.oe_ratio_lo[0] > 1.1
    third = medbench.validate(copy, sicker(3000, 2), tmp_path / "b", report=False).summary
    assert third.oe_ratio[0] == pytest.approx(1, abs=0.07)
    explained = medbench.explain(copy, later[:20], tmp_path / "why")
    sums, risk = explained.contributions.log_odds, medbench.predict(copy, later[:20]).score_1
    expected = 1 / (1 + np.exp(-sums)) if model == "logistic" else 1 - np.exp(-np.exp(sums))
    np.testing.assert_allclose(risk, expected, atol=1e-8)
    assert model == "auto" or ("hazard_ratio" in explained.terms) == (model != "logistic")


def test_a_cohort_in_another_unit_needs_its_own_horizon(tmp_path):
    medbench.fit({"dataset": timed(followed()), "model": "cox"}, path := tmp_path / "model")
    later = followed(seed=1)
    months = later.assign(time=12 * later.time)
    with pytest.raises(StopError, match="--horizon"):
        medbench.validate(path, months, tmp_path / "a")
    found = medbench.validate(path, months, tmp_path / "a", horizon=60, report=False).summary
    assert (
        found.auc[0] == medbench.validate(path, later, tmp_path / "b", report=False).summary.auc[0]
    )


def test_ignored_censoring_stops_even_under_drop():
    frame = followed()
    for keys in ({}, {"drop": "time"}):
        with pytest.raises(StopError, match=r'(?s)time: "time".*horizon: \d.*`time: none`'):
            load(frame, label="status", **keys)
    assert len(load(frame, label="status", drop="time", time="none").samples) == 400
    whole = frame.assign(time=frame.time.where(frame.status == 1, 30))
    assert load(whole, label="status", drop="time").outcome.times is None


def test_init_writes_the_follow_up_and_drops_the_year_of_entry(cli, tmp_path):
    frame, rng = followed(800, censoring=1e9), np.random.default_rng(1)
    frame["year"] = rng.integers(2010, 2024, 800)
    end = 2024 - frame.year - rng.random(800)
    frame = frame.assign(status=(frame.time < end) * 1, time=np.minimum(frame.time, end).round(2))
    frame.rename(columns={"time": "os_years"}).to_csv("d.csv", index=False)
    for name, given in (("a", []), ("b", ["--time", "os_years", "--horizon", "5"])):
        assert cli("init", "d.csv", "--label", "status", "--out", f"{name}.yaml", *given)[0] == 0
        source = load_experiment(tmp_path / f"{name}.yaml").datasets[0].source
        assert (source.time, source.horizon, source.drop) == ("os_years", 5, ("year",))
    assert "year" in dataset_of(frame, horizon=0.5).samples.columns.names


def test_competing_events_come_from_the_label_or_from_a_column():
    frame = followed(competing=0.1)
    apart = frame.assign(
        status=(frame.status == 1) * 1, death=np.where(frame.status > 0, "yes", "no")
    )
    found = dataset_of(apart, competing={"column": "death"})
    assert (
        found.outcome.status.tolist()
        == dataset_of(frame).outcome.status.tolist()
        == frame.status.tolist()
    )
    assert "death" not in found.samples.columns.names


@pytest.mark.parametrize(
    ("change", "keys", "message"),
    [
        ({"time": lambda x: x.time.mask(x.index == 3)}, {}, "missing in row 4"),
        ({"time": lambda x: x.time.mask(x.index == 3, -1)}, {}, "negative in row 4"),
        ({}, {"horizon": 500}, "Only 0 patients are followed"),
        ({}, {"horizon": 1e-6}, "No patient has the event"),
        ({}, {"horizon": None}, "Add `horizon`"),
        ({}, {"time": "none"}, "`horizon` needs `time`"),
        ({}, {"time": {"to": "time"}}, "takes `from` and `to`"),
        ({}, {"competing": ["1"]}, "`competing` names '1'"),
    ],
)
def test_bad_follow_up_gets_a_clear_error(change, keys, message):
    with pytest.raises(MedbenchError, match=message):
        dataset_of(followed().assign(**change), **keys)


def test_cox_needs_follow_up(run):
    with pytest.raises(DataError, match="Add `time` and `horizon`"):
        run(dataset="wdbc", model="cox")


def dated(spelling):
    frame = followed().assign(time=lambda x: (365 * x.time).round())
    start = pd.Timestamp("2015-01-01") + pd.to_timedelta(np.arange(400) * 7 % 1461, "D")
    ends = {"surgery": start, "seen": start + pd.to_timedelta(frame.time.to_numpy(), "D")}
    return (
        frame,
        frame.drop(columns="time").assign(**{x: y.strftime(spelling) for x, y in ends.items()}),
        start,
    )


@pytest.mark.parametrize(
    "spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y", "%Y%m%d"]
)
def test_dates_give_the_follow_up_and_the_split_in_any_spelling(spelling):
    frame, table, start = dated(spelling)
    keys = {"time": {"from": "surgery", "to": "seen"}, "horizon": 730}
    found = dataset_of(table, split={"column": "surgery", "from": "2018-01-02"}, **keys)
    assert (
        found.outcome.time.tolist() == frame.time.tolist()
        and found.outcome.by_when == "by 730 days"
    )
    assert found.held_out.tolist() == (start >= "2018-01-02").tolist()
    assert (
        "2017-12 were used for development, and those from 2018-01 to 2018-12"
        in found.findings[-1].message
    )


def test_a_split_by_number_and_by_a_date_that_is_unclear():
    frame = followed().assign(year=2010 + np.arange(400) % 10)
    assert dataset_of(frame, split={"column": "year", "from": 2017}).held_out.sum() == 120
    with pytest.raises(DataError, match="runs from 2010 to 2019"):
        dataset_of(frame, split={"column": "year", "from": 2020})
    unclear = frame.assign(year=[f"0{x % 9 + 1}/03/{y}" for x, y in enumerate(frame.year)])
    with pytest.raises(DataError, match="the day and the month cannot be told apart"):
        dataset_of(unclear, split={"column": "year", "from": "2017-01-01"})


def test_many_patients_without_an_outcome_qualify_the_verdict(run):
    frame = followed()
    times = times_of(frame)
    plain = frame.assign(status=np.where(times.is_lost, np.nan, times.has_event)).drop(
        columns="time"
    )
    results = run(dataset={"path": plain, "label": "status"}, model="logistic")
    assert (
        f"{times.is_lost.mean():.0%} of the patients have no outcome"
        in (results.folder / "summary.md").read_text("utf-8").split("\n#")[0]
    )


NAMED = {0: "alive", 1: "relapse", 2: "died"}


def test_a_stated_follow_up_does_not_silently_censor_the_dead(cli, tmp_path):
    frame = followed(competing=0.1).assign(status=lambda x: x.status.map(NAMED))
    frame.loc[frame.index[frame.status == "alive"][::4], "status"] = "lost to follow-up"
    keys = {"label": "status", "positive": "relapse", "time": "time", "horizon": 5}

    def caveats(table, **more):
        return [x.fix for x in load(table, **keys, **more).findings if x.code == "competing"]

    assert caveats(frame) == [{"competing": ("died",)}]
    assert caveats(frame, competing=["died"]) == caveats(frame[frame.status != "died"]) == []
    frame.to_csv("d.csv", index=False)
    stated = ["--time", "time", "--horizon", "5"]
    for name, given in (("a", []), ("b", stated)):
        words = ["--label", "status", "--positive", "relapse", "--out", f"{name}.yaml", *given]
        assert cli("init", "d.csv", *words)[0] == 0
        assert load_experiment(tmp_path / f"{name}.yaml").datasets[0].source.competing == ("died",)


def test_init_finds_a_follow_up_that_is_given_as_dates(cli, tmp_path):
    frame, table, start = dated("%d/%m/%Y")
    table = table.rename(columns={"seen": "Last seen"})
    table["born"] = (start - pd.Timedelta(days=20_000)).strftime("%d/%m/%Y")
    table["referred"] = (start - pd.Timedelta(days=30)).strftime("%d/%m/%Y")
    table.to_csv("d.csv", index=False)
    assert cli("init", "d.csv", "--label", "status")[0] == 0
    source = load_experiment(tmp_path / "d.yaml").datasets[0].source
    assert source.time == {"from": "surgery", "to": "Last seen"}
    assert source.drop == ("born", "referred")
    assert load_dataset(source, "d").outcome.time.tolist() == frame.time.tolist()
    # A label that is no event has no follow-up, whenever the patients were seen.
    dates = ["surgery", "Last seen", "born", "referred"]
    assert load(table.rename(columns={"status": "label"}), drop=dates).outcome.times is None


def test_a_class_called_censored_gets_a_caveat_unless_every_outcome_is_known():
    frame = followed().drop(columns="time")
    frame["status"] = frame.status.map({0: "Censored", 1: "died"})
    for keys, count in (({}, 1), ({"time": "none"}, 0)):
        findings = load(frame, label="status", positive="died", **keys).findings
        assert [x.code for x in findings].count("censored_class") == count


def exports():
    """One cohort's deaths, as registries and trials export them. Each has `init`'s options."""
    frame, _, start = dated("%Y-%m-%d")
    days, dead, rest = frame.time, frame.status == 1, frame.drop(columns=["time", "status"])

    def on(after, spelling="%d/%m/%Y"):
        return pd.Series((start + pd.to_timedelta(np.asarray(after), "D")).strftime(spelling))

    dates = {"diagnosed": on(0 * days), "death_date": on(days).where(dead), "dead": dead * 1}
    stated = ["--time", "diagnosed", "--time", "last_contact", "--horizon", "730"]
    early, apart = on(days.where(~dead, days // 2)), on(days).where(~dead)
    counts = {"days_to_death": days.where(dead, "'--"), "days_to_last_fu": days.where(~dead, "'--")}
    packed = {"dx_date": on(0 * days, "%Y%m%d"), "dlc": on(days, "%Y%m%d")}
    serial = {"diagnosed": 42_000 + 0 * days, "last_seen": 42_000 + days}
    return frame, [
        (rest.assign(last_contact=early, **dates), []),
        (rest.assign(last_contact=early, **dates), stated),
        (rest.assign(last_contact=apart, **dates), []),
        (rest.assign(**packed, discharged=on(0 * days + 3).where(~dead), dead=dead * 1), []),
        (rest.assign(**serial, dead=dead * 1), []),
        (rest.assign(**counts, vital_status=np.where(dead, "Dead", "Alive")), []),
        (rest.assign(AVAL=days, CNSR=~dead * 1), []),
        (rest.assign(AVAL=days, CNSR=~dead * 1), ["--time", "AVAL", "--horizon", "730"]),
        (rest.assign(fu_days=days, alive=np.where(dead, "no", "yes")), []),
        (
            rest.assign(fu_days=days, status=np.where(dead, "DOD", np.resize(["NED", "AWD"], 400))),
            [],
        ),
    ]


@pytest.mark.parametrize("number", range(10))
def test_init_reads_the_same_follow_up_from_each_export(cli, tmp_path, number):
    frame, each = exports()
    table, options = each[number]
    table.to_csv("d.csv", index=False)
    assert cli("init", "d.csv", "--label", table.columns[-1], *options)[0] == 0
    dataset = load_dataset(load_experiment(tmp_path / "d.yaml").datasets[0].source, "d")
    assert dataset.outcome.time.tolist() == frame.time.tolist()
    assert dataset.outcome.status.tolist() == frame.status.tolist()
    assert set(dataset.samples.columns.names) == set(frame.columns) - {"time", "status"}


def test_a_saved_model_reads_the_events_date_in_another_cohort(cli, tmp_path):
    frame, each = exports()
    table = each[2][0]
    keys = {"from": "diagnosed", "to": "last_contact", "event": "death_date"}
    dataset = entry(table[:250], label="dead", time=keys, horizon=730)
    medbench.fit({"dataset": dataset, "model": "cox"}, out=tmp_path / "m.model")
    found = medbench.validate(tmp_path / "m.model", table[250:], tmp_path / "v", report=False)
    assert found.predictions.time.tolist() == frame.time[250:].tolist()
