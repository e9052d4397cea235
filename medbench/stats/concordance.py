"""Harrell's C: how often, of two patients, the one with the higher risk has the event first.

It covers all the follow-up. A competing event counts as never having the event (Wolbers et al.
2009). The pairs are counted in n·log²(n), one bit of the risks' ranks at a time.
"""

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints
from medbench.core.times import COMPETING, EVENT, Times
from medbench.stats.counts import defined_mean, ratio
from medbench.stats.risks import UNDEFINED, Linearised


def harrells_c(risk: Floats, times: Times, part: Ints) -> Linearised:
    """The mean of C over the parts, within which alone patients are compared."""
    is_event, everyone = times.status == EVENT, np.ones(len(risk), dtype=bool)
    # A patient who is censored at the time of an event outlived it.
    ends = 2 * np.unique(times.time, return_inverse=True)[1] + ~is_event
    ends[times.status == COMPETING] = ends.max() + 1
    rank = np.unique(risk, return_inverse=True)[1]
    # Each pair is counted for its earlier patient, and again for its later one.
    wins, pairs = is_event * _outlived_by(rank, ends, part, everyone)
    later = _outlived_by(rank.max() - rank, ends.max() - ends, part, is_event)
    n_pairs = np.bincount(part, pairs)
    values = ratio(np.bincount(part, wins), n_pairs)
    if np.isnan(value := float(defined_mean(values))):
        return UNDEFINED
    surplus = wins + later[0] - values[part] * (pairs + later[1])
    # A part's own departure from the mean is shared among its events.
    surplus += (values[part] - value) * pairs
    influence = ratio(surplus, n_pairs[part] * np.count_nonzero(n_pairs))
    return Linearised(value, np.nan_to_num(influence))


def _outlived_by(rank: Ints, ends: Ints, part: Ints, among: Bools) -> Floats:
    """Counts the rows of each one's part that end later: of lower rank (a tie is ½), and all."""
    n_bits = int(rank.max()).bit_length()
    codes = part.astype(np.int64) << n_bits | rank
    # In this order, the searches below run through memory.
    order = np.argsort(codes, kind="stable")
    codes, ends, among = codes[order], ends[order], among[order]
    lower = _later_in_group(codes, ends, among) / 2
    for bit in range(n_bits):
        is_set = (codes >> bit & 1).astype(bool)
        lower += is_set * _later_in_group(codes >> bit + 1, ends, among & ~is_set)
    counts = np.empty((2, len(rank)))
    counts[:, order] = lower, _later_in_group(codes >> n_bits, ends, among)
    return counts


def _later_in_group(groups: Ints, ends: Ints, among: Bools) -> Ints:
    span = int(ends.max()) + 1
    keys = groups * span + ends
    ordered = np.sort(keys[among])
    return np.searchsorted(ordered, (groups + 1) * span) - np.searchsorted(ordered, keys, "right")
