import numpy as np
import pandas as pd
import pytest

from medbench.explaining.additive import additive_form
from medbench.explaining.equation_tables import ratios
from medbench.explaining.page import Page
from medbench.storage.saved_model import load_model
from tests.explaining.cohort import saved_model


def known_effects(n=2000):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n, 4)).round(2), columns=["up", "down", "u", "noise"])
    frame["shock"] = rng.binomial(1, 0.3, n)
    s = 2.5 * frame.up - 1.5 * frame.down + 0.7 * frame.u**2 + 2 * frame.shock - 1
    return frame.assign(state=np.where(s + rng.logistic(size=n) > 0, "ill", "well"))


def opening(path):
    saved = load_model(path)
    _, first, bullets = Page(saved, additive_form(saved)).document.blocks[:3]
    return [first.text, *(x.text for x in bullets.items)]


@pytest.mark.parametrize(
    "model", ["auto", {"name": "logistic", "splines": ["u"]}, {"name": "knn", "k": 40}]
)
def test_the_opening_names_the_true_effects_and_their_directions(tmp_path, model):
    lines = opening(saved_model(tmp_path, known_effects(), model, names={"up": "Urea"}))
    assert "rests most on Urea, down and" in lines[0]
    assert lines[1:3] == [
        "Urea: higher values raise the risk.",
        "down: higher values lower the risk.",
    ]
    assert "shock: the risk is higher with 'yes' than with 'no'." in lines
    assert any(x.startswith("u: the risk is lowest near") for x in lines)
    assert not any(x.startswith("noise:") for x in lines)


def test_several_classes_each_get_their_end_of_a_predictor(tmp_path):
    frame = known_effects()
    frame["state"] = pd.qcut(frame.up + frame.down / 2, 3, labels=["low", "mid", "high"])
    lines = opening(saved_model(tmp_path, frame.drop(columns="down"), "logistic"))
    assert lines[1] == "up: higher values point to 'high', and lower ones to 'low'."


def test_a_flags_ratio_is_for_yes_against_no_even_after_log2(tmp_path):
    frame, model = (
        known_effects(300).filter(["shock", "state"]),
        {"name": "logistic", "penalty": "none"},
    )
    linear = additive_form(load_model(saved_model(tmp_path, frame, model, "log2", group="none")))
    odds = frame.groupby("shock").state.agg(lambda x: (x == "ill").sum() / (x == "well").sum())
    (ratio,) = ratios(linear)
    assert ratio.comparison == "yes v. no" and linear.fill(0) == 0
    assert np.exp(ratio.logs[0, 0]) == pytest.approx(odds[1] / odds[0])


def test_a_splines_ratios_and_intervals_match_statsmodels(tmp_path):
    from statsmodels.api import Logit

    frame = known_effects()[["u", "down", "state"]].assign(u=lambda x: 50 + 10 * x.u)
    model = {"name": "logistic", "penalty": "none", "splines": ["u"], "knots": 3}
    path = saved_model(tmp_path, frame, model, group="none")
    t = np.quantile(frame.u, [0.1, 0.5, 0.9])

    def design(u, down):
        cubes = np.maximum(u[:, None] - t, 0) ** 3
        return np.c_[u, cubes @ [t[2] - t[1], t[0] - t[2], t[1] - t[0]] / 1e4, down, u * 0 + 1]

    peer = Logit(1.0 * (frame.state == "ill"), design(frame.u.to_numpy(), frame.down)).fit(disp=0)
    *quartiles, straight = ratios(additive_form(load_model(path)))
    assert len(quartiles) == 2 and straight.comparison == "per 1"
    for ratio in quartiles:
        rows = design(np.array(ratio.comparison.split(" v. "), dtype=float), [0, 0])
        test = peer.t_test(rows[0] - rows[1])
        assert ratio.logs[:, 0] == pytest.approx([*test.effect, *test.conf_int()[0]], abs=1e-5)


def test_the_opening_says_when_interactions_outweigh_each_predictor(tmp_path):
    frame, noise = known_effects(), np.random.default_rng(1).logistic(size=2000)
    s = 2 * frame.down * frame.noise + 0.5 * frame.up + noise
    crossed = frame.assign(state=np.where(s > 0, "ill", "well"))
    assert "in combination" in opening(saved_model(tmp_path, crossed, "auto"))[0]


def test_a_curve_that_ends_at_its_top_has_no_peak(tmp_path):
    frame, rng = known_effects(4000), np.random.default_rng(1)
    frame["u"] = rng.uniform(-3.5, 3.5, 4000).round(2)
    s = 0.8 * frame.u - 2 * np.sin(1.5 * frame.u) + rng.logistic(size=4000)
    wavy = frame.assign(state=np.where(s > 0, "ill", "well"))
    line = opening(saved_model(tmp_path, wavy, "auto"))[1]
    assert line == "u: higher values raise the risk on the whole, but not steadily."
