"""The random-effects summary, against statsmodels."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.meta_analysis import combine_effects

from medbench.stats.intervals import probit_interval
from medbench.stats.meta_analysis import pool, random_effects
from tests.stats.designs import binormal, evaluate


@pytest.mark.parametrize("k", [3, 5, 20])
def test_the_summary_equals_statsmodels(k):
    rng = np.random.default_rng(k)
    values, variances = rng.normal(size=k), rng.uniform(0.01, 0.1, k)
    # Any tighter, and rounding can carry its last step past the root, where it resets τ² to 0.
    peer = combine_effects(values, variances, method_re="pm", use_t=True, atol=1e-6)
    found = random_effects(values, variances)
    assert (found.estimate, found.i2) == pytest.approx((peer.mean_effect_re, peer.i2))
    # The last of its intervals is Hartung and Knapp's.
    assert (found.lo, found.hi) == pytest.approx(tuple(peer.conf_int(use_t=True)[3]))
    spread = np.sqrt(peer.tau2 + peer.sd_eff_w_re**2)
    expected = stats.t.interval(0.95, k - 2, peer.mean_effect_re, spread)
    assert (found.new_lo, found.new_hi) == pytest.approx(expected)


def test_sites_that_agree_keep_their_sampling_error():
    found = random_effects(np.ones(4), np.full(4, 0.04))
    assert (found.i2, found.hi) == pytest.approx((0, 1 + 0.1 * stats.t.ppf(0.975, 3)))


def test_two_sites_give_no_interval_for_a_third():
    found = random_effects(np.array([0.0, 1.0]), np.array([0.1, 0.1]))
    assert found.lo < 0.5 < found.hi and np.isnan([found.new_lo, found.new_hi]).all()


def test_a_perfect_auc_that_rounding_carries_past_1_has_limits_within_0_and_1():
    assert probit_interval(np.nextafter(1, 2), 0.01, 0.95, 1.96)[1] == 1


def test_a_perfect_site_is_pooled_and_one_without_events_is_left_out():
    y, score = binormal(40, 1)
    sites = [evaluate(y, score), evaluate(y, y - 0.5), evaluate(0 * y, score)]
    found = pool(sites, "auc")
    assert found.n_sites == 2 and sites[0].value("auc") < found.estimate < 1
