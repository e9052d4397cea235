import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_ind

from medbench.papers.claim_tests import ClaimResult, all_of
from medbench.papers.index import counted_values
from medbench.papers.reproduced_values import Reason, Value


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
    def value(ours, width, *reasons):
        return Value({}, ours, lo=ours - width, hi=ours + width, printed=90, reasons=reasons)

    far = value(80, 2)
    assert far.under("x", value(89, 2)) == Reason("x gives 89", True)
    # A wider interval, and a nearer value that still differs.
    assert not far.under("x", value(81, 20)).closes_gap
    assert not far.under("x", value(87, 2)).closes_gap
    assert far.among("runs", np.array([70, 91])).closes_gap
    assert not far.among("runs", np.array([70, 89])).closes_gap
    assert far.reason == "unexplained"
    assert value(80, 2, Reason("a", False)).reason == "unexplained (tried: a)"
    assert value(80, 2, Reason("a", False), Reason("b", True)).reason == "b"


def test_a_claim_holds_only_if_every_case_does():
    holds, unsure, fails = (ClaimResult(x, "") for x in ("holds", "undecided", "does not hold"))
    found = [all_of(x).status for x in ([holds], [holds, unsure], [holds, unsure, fails])]
    assert found == ["holds", "undecided", "does not hold"]
