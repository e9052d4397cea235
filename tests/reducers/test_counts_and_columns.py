from dataclasses import replace
from fnmatch import fnmatchcase

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medbench.core.errors import FitError
from medbench.core.names import matching
from medbench.core.samples import Columns
from medbench.reducers import CPM, NamedColumns, Variance
from medbench.reducers.chain import fit_chain
from tests.helpers import blobs, samples


def test_cpm_sums_to_a_million_whatever_the_depth():
    counts = np.random.default_rng(0).poisson(2, (6, 40)).astype(float)
    counts[0, 0] = np.nan
    logs = CPM().fit_transform(counts)
    np.testing.assert_allclose(np.nansum(2**logs - 1, axis=1), 1e6)
    np.testing.assert_allclose(CPM().fit_transform(counts * np.arange(1, 7)[:, None]), logs)
    assert np.isnan(logs[0, 0]) and not CPM().fit_transform(np.zeros((1, 3))).any()


def test_cpm_leaves_categories_out_and_refuses_logs():
    columns = Columns(np.array(list("abc")), levels={0: ("x", "y", "z")})
    logs = CPM().fit_transform([[2.0, 1, 3]], columns=columns)
    np.testing.assert_allclose(logs, [[2, np.log2(250_001), np.log2(750_001)]])
    with pytest.raises(FitError, match="raw counts"):
        CPM().fit([[1.0, -0.5]])


def test_variance_keeps_the_most_variable_numbers_and_the_categories():
    rng = np.random.default_rng(0)
    X = rng.normal(100, rng.uniform(1, 9, 20), (30, 20))
    X[::4, 3], X[:, 0] = np.nan, 0
    columns = Columns(np.arange(20).astype(str), levels={0: ("only",)})
    kept = Variance(k=5).fit(X, columns=columns).selected_
    assert set(kept) == {0, *np.argsort(-np.nanvar(X, axis=0))[:5]}


def chosen(*use):
    names = np.array(["Age", "sex", "gene[1]", "gene[2]", "a*", "ab"])
    data = replace(samples(*blobs(p=6)), columns=Columns(names))
    chain, output = fit_chain([NamedColumns(use=use)], data)
    assert chain.selection() is None
    return output.columns.names.tolist()


def test_columns_are_found_in_any_case_and_by_wildcard():
    assert chosen("SEX", "age") == ["Age", "sex"]
    assert chosen("Gene[*", "gene[1]") == ["gene[1]", "gene[2]"]
    assert chosen("a*") == ["a*"]
    with pytest.raises(FitError, match=r"'agee'\. Did you mean 'Age'"):
        chosen("agee")
    with pytest.raises(FitError, match="at least one"):
        chosen()


@settings(derandomize=True, max_examples=200)
@given(st.text("ab*", max_size=6), st.text("ab", max_size=6))
def test_wildcards_agree_with_the_shell(pattern, name):
    assert bool(matching(pattern, [name])) == fnmatchcase(name, pattern)
