"""Rows of one patient stay together although no column names the patient."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from medbench.core.findings import StopError
from medbench.core.neighbourhoods import linked_sets, neighbourhoods
from tests.frames import cohort, load, stop_of

WHO = np.arange(80).repeat(4)


def recordings(noise, who=WHO, width=12, seed=0):
    rng, count = np.random.default_rng(seed), who.max() + 1
    X = rng.normal(size=(count, width))[who] + rng.normal(0, noise, (len(who), width))
    return pd.DataFrame(X.round(3)).add_prefix("x").assign(label=rng.integers(2, size=count)[who])


def shuffled(table, who):
    order = np.random.default_rng(0).permutation(len(table))
    return table.iloc[order].reset_index(drop=True), who[order]


def agreement(groups, who):
    """The share of patients who are in one group, and the groups for each patient."""
    whole = pd.Series(groups).groupby(who).nunique() == 1
    return whole.mean(), len(set(groups)) / len(whole)


@given(st.lists(st.tuples(st.integers(0, 29), st.integers(0, 29)), min_size=1))
def test_linked_sets_are_the_graphs_components(pairs):
    links = np.array(pairs).T
    graph = coo_array((np.ones(len(pairs)), tuple(links)), shape=(30, 30))
    assert (
        linked_sets(30, links).tolist() == connected_components(graph, directed=False)[1].tolist()
    )


def test_neighbourhoods_hold_each_row_once_however_tied():
    X = np.random.default_rng(0).choice([0, 0, 0, 1, np.nan], size=(900, 3))
    leaves = list(neighbourhoods(X, np.arange(3), size=50))
    assert sorted(np.concatenate(leaves)) == list(range(900)) and max(map(len, leaves)) <= 50


def test_copies_under_several_record_numbers():
    table, who = shuffled(recordings(0).round().clip(-1, 1), WHO)
    numbers = np.random.default_rng(0).integers(3000, size=(3, len(who)))
    dataset = load(table.assign(a=numbers[0], b=numbers[1], c=numbers[2]))
    assert agreement(dataset.samples.groups, who) == (1, 1)


@pytest.mark.parametrize("in_order", [True, False])
def test_stacked_imputations(in_order):
    rng, who = np.random.default_rng(0), np.tile(np.arange(100), 5)
    table = recordings(0, who)
    gaps = (rng.random((100, 12)) < 0.2)[who]
    table.iloc[:, :12] = np.where(gaps, rng.normal(size=gaps.shape).round(3), table.iloc[:, :12])
    table, who = (table, who) if in_order else shuffled(table, who)
    assert min(agreement(load(table).samples.groups, who)) > 0.97


@pytest.mark.parametrize("n_patients", [80, 1500])
def test_repeated_frames_in_any_order(n_patients):
    who = np.arange(n_patients).repeat(np.arange(n_patients) % 4 + 1)
    table, who = shuffled(recordings(0.1, who), who)
    assert min(agreement(load(table).samples.groups, who)) > 0.97
    assert load(table, group="none").samples.groups is None


@pytest.mark.parametrize("mark", ["period", "count", "first row", "number", "nothing"])
def test_blocks_of_recordings(mark):
    sizes = np.full(80, 3) if mark == "period" else np.random.default_rng(0).integers(2, 6, 80)
    who = np.arange(80).repeat(sizes)
    take = pd.Series(who).groupby(who).cumcount()
    marks = {
        "count": take + 1,
        "first row": (7 * who % 80 * 3 + 500.0) / (take == 0),
        "number": who % 9,
    }
    table = recordings(0.5 if mark == "nothing" else 0.9, who, width=20)
    if mark in marks:
        table["mark"] = pd.Series(marks[mark]).replace(np.inf, np.nan)
    whole, each = agreement(load(table).samples.groups, who)
    assert whole > 0.95 and each > 0.8


@pytest.mark.parametrize("by", [None, "label", "f0", ["label", "f1"]])
@pytest.mark.parametrize("n_rows", [50, 1200])
def test_unrelated_rows_stay_apart_however_sorted(by, n_rows):
    table = cohort(n_rows, 8, signal=2)
    table.iloc[:, 1:8] += table.f0.to_numpy()[:, None]
    assert load(table.sort_values(by) if by else table).samples.groups is None


def test_repeated_frames_among_images(tmp_path):
    rng, who = np.random.default_rng(0), np.arange(60).repeat(np.arange(60) % 3 + 1)
    who = rng.permutation(who)
    scenes = rng.random((60, 8, 8)).repeat(4, axis=1).repeat(4, axis=2)
    frames = rng.uniform(120, 200, (len(who), 1, 1)) * scenes[who] + 50 * rng.random((120, 32, 32))
    np.savez(tmp_path / "frames.npz", images=frames.astype(np.uint8), label=who % 2)
    assert agreement(load(tmp_path / "frames.npz").samples.groups, who) == (1, 1)


def test_a_test_file_loses_the_training_patients_and_changes_no_training_group():
    table = recordings(0.05, np.arange(80).repeat(2))
    train, again = table[::2], table[1:40:2]
    dataset = load(train, test={"path": pd.concat([again, recordings(0, np.arange(30), seed=1)])})
    kept = dataset.rows[dataset.held_out]
    # One link in twenty may be false.
    assert kept.min() >= 20 and len(kept) >= 29
    groups = dataset.samples.groups
    assert groups is None or len(set(groups[~dataset.held_out])) == len(train)


@pytest.mark.parametrize("digits", [2, 12])
def test_rows_made_up_between_others_stop_the_run(digits):
    rng, table = np.random.default_rng(0), cohort(200, 8, signal=0).round(2)
    real = table[table.label == "yes"].iloc[:25, :8].to_numpy()
    a, b = real[rng.integers(25, size=(2, 75))]
    made = pd.DataFrame(np.r_[real, a + rng.random((75, 1)) * (b - a)], columns=table.columns[:8])
    both = pd.concat([table[table.label == "no"], made.round(digits).assign(label="yes")])
    stop = stop_of(both)
    assert "class 'yes' lie on the line" in stop.message and not stop.fix
    assert len(load(both, keep="*").samples) == 200


def test_a_table_of_counts_stops_and_matched_pairs_do_not():
    rng = np.random.default_rng(0)
    cells = pd.MultiIndex.from_product(
        [list("abc"), list("FM"), [0, 1]], names=["band", "sex", "label"]
    )
    counts = cells.to_frame(index=False).assign(n=rng.integers(5, 200, 12))
    assert stop_of(counts).code == "counts"
    pairs = counts.loc[np.tile(np.arange(12), 5)].assign(n=rng.integers(5, 200, 60))
    assert len(load(pairs).samples) == 60


def test_an_outcome_on_a_row_of_its_own_stops():
    table = cohort().assign(record=np.arange(60))
    export = pd.concat([table.drop(columns="label"), table[["record", "label"]]])
    with pytest.raises(StopError, match="rows that have a label lack f0, f1, f2, f3"):
        load(export)
