import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_ind

from medbench.papers.claims import ClaimResult, all_of, under_each
from medbench.papers.index import counted_values, findings
from medbench.papers.tables import main_table, table_files
from medbench.papers.values import Value


@pytest.mark.parametrize(
    ("facts", "verdict"),
    [
        ({"lo": 70, "hi": 85, "printed": 71, "baseline": 69}, "agrees"),
        ({"lo": 70, "hi": 85, "printed": 81, "baseline": 71}, "inconclusive"),
        ({"lo": 70, "hi": 85, "printed": 90, "baseline": 71}, "differs"),
        ({"lo": 79, "hi": 81, "printed": 82, "one_row": 1.9}, "differs"),
        ({"lo": 79, "hi": 81, "printed": 82, "one_row": 2.1}, "agrees"),
        (
            {"sd": 2, "lo": 70, "hi": 85, "printed": 82, "printed_sd": 2, "trials": (50, 50)},
            "differs",
        ),
        ({"printed": 87}, "agrees"),
        ({"printed": 89}, "differs"),
        ({"printed": "lost"}, "printed value lost"),
        ({"printed": 80, "stand_in": True}, "stand-in data"),
        ({"printed": 80, "aside": "dataset size"}, "dataset size"),
    ],
)
def test_the_rule(facts, verdict):
    value = Value({}, 80, **facts)
    assert value.verdict == verdict
    assert bool(value.reason) == (verdict == "differs")
    assert len(counted_values([value])) == (verdict in ("agrees", "inconclusive", "differs"))


@given(seed=st.integers(0, 1000))
def test_printed_moments_give_welchs_test_on_the_trials_themselves(seed):
    rng = np.random.default_rng(seed)
    ours, theirs = rng.normal(80, 6, 8), rng.normal(84, 1, 50)
    printed = {"printed": theirs.mean(), "printed_sd": theirs.std(ddof=1)}
    value = Value({}, ours.mean(), ours.std(ddof=1), trials=(8, 50), **printed)
    assert (value.verdict == "differs") == (ttest_ind(ours, theirs, equal_var=False).pvalue < 0.05)


def test_only_a_reason_that_closes_the_gap_explains_it():
    def value(ours, width):
        return Value({}, ours, lo=ours - width, hi=ours + width, printed=90)

    far = value(80, 2)
    assert far.reason == "unexplained"
    assert far.tried("a", value(70, 2)).tried("b", value(89, 2)).reason == "b gives 89"
    # A wider interval, and a nearer value that still differs.
    assert far.tried("x", value(81, 20)).reason == "unexplained (tried: x gives 81)"
    assert far.tried("x", value(87, 2)).reason == "unexplained (tried: x gives 87)"
    assert far.among("runs", np.array([70, 91])).reason == "runs range from 70 to 91"
    assert far.among("runs", np.array([70, 89])).reason.startswith("unexplained")


@pytest.mark.parametrize(
    ("ours", "aside", "cell"),
    [
        (16, None, "16 (150) ≠"),
        (16, "suggested a reading", "16 (150) ≠"),
        (16, "another reading", "16 (150) ≠"),
        (148, "suggested a reading", "148 (150)"),
        (16, "time", "16 (150)"),
        (16, "inferred measure", "16 (150) †"),
    ],
)
def test_a_count_that_is_far_off_is_marked_whether_it_is_counted_or_not(ours, aside, cell):
    value = Value({"data": "r15", "measure": "boxes"}, ours, printed=150, aside=aside)
    assert main_table("", [value], ("data",), ("measure",)).rows == [["r15", cell]]
    assert (b"differs" in table_files("t", "", [value], quick=False)["t.tex"]) == ("≠" in cell)
    assert len(counted_values([value])) == (aside is None)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from([71, 80, 95])), min_size=1))
def test_values_of_one_method_on_one_dataset_count_once_however_many_are_printed(printed):
    values = [
        Value({}, 80, lo=70, hi=85, printed=x, baseline=75 if x == 71 else 50, finding=name)
        for name, x in printed
    ]
    by_worst = {71: "inconclusive", 80: "agrees", 95: "differs"}
    expected = {name: by_worst[x] for name, x in sorted(printed)}
    found = findings(counted_values(values * 6))
    assert sorted((x.name, x.verdict) for x in found) == sorted(expected.items())
    assert all(x.is_unexplained == (x.verdict == "differs") for x in found)


def test_a_claim_under_several_readings_is_decided_only_if_they_concur():
    holds, fails = ClaimResult("holds", ""), ClaimResult("does not hold", "")
    assert under_each({"with a": fails, "with b": fails}).in_words == "does not hold"
    mixed = under_each({"with a": fails, "with b": holds})
    assert mixed.status == "depends on the reading"
    assert mixed.in_words == "does not hold with a; holds with b"


def test_a_claim_holds_only_if_every_case_does():
    holds, unsure, fails = (ClaimResult(x, "") for x in ("holds", "undecided", "does not hold"))
    found = [all_of(x).status for x in ([holds], [holds, unsure], [holds, unsure, fails])]
    assert found == ["holds", "undecided", "does not hold"]
