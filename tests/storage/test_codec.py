import json
import tarfile
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import medbench
from medbench.core.arrays import Floats, posterior
from medbench.core.classifier import ProbabilisticClassifier
from medbench.core.errors import MedbenchError
from medbench.core.state import Saved, fitted
from medbench.storage import upgrades
from medbench.storage.codec import FormatError, Tagged, decode, encode, parse, unpack
from tests.frames import cohort, entry

plain = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: (
        st.lists(inner)
        | st.tuples(inner, inner)
        | st.dictionaries(st.integers() | st.text(), inner)
    ),
    max_leaves=10,
)


@given(plain)
def test_plain_values_come_back(value):
    assert decode(encode(value), object) == value


def test_arrays_keep_type_shape_and_memory_order():
    arrays = [np.arange(6.0).reshape(2, 3).T, np.array(["é", "肺"]), np.empty((0, 3), np.int8)]
    for before, after in zip(arrays, decode(encode(arrays), object), strict=True):
        np.testing.assert_array_equal(after, before, strict=True)
        assert after.flags.f_contiguous == before.flags.f_contiguous


def test_nothing_that_could_run_code_is_written_or_read():
    with pytest.raises(TypeError):
        encode(np.array([print], dtype=object))
    with pytest.raises(FormatError, match="does not know"):
        decode(encode(Tagged("Popen", {})), Saved)
    header = json.dumps({"array": ["|O", [1], "C", 0]}).encode()
    with pytest.raises(FormatError):
        parse(memoryview(len(header).to_bytes(8, "little") + header + bytes(16)))


@pytest.fixture(params=[1, 2], ids=["format 1", "today"])
def logistic(request, tmp_path):
    """A saved logistic model, and rows for it."""
    if request.param == 2:
        medbench.fit({"dataset": entry(cohort()), "model": "logistic"}, tmp_path / "logistic.model")
        return tmp_path / "logistic.model", cohort()
    with tarfile.open(Path(__file__).parents[1] / "formats/store1-model1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "logistic.model", tmp_path / "rows.csv"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: x.pop("weights_"), "lacks the field `weights_`"),
        (lambda x: x.pop("C"), "lacks the field `C`"),
        (lambda x: x.update(bias_=1.0), "unknown field `bias_`"),
        (lambda x: x.update(C="large"), "`logistic.C` has the wrong type"),
        (lambda x: x.update(weights_=x["weights_"].astype(str)), "weights_` has the wrong type"),
        (lambda x: x.update(weights_=x["weights_"][:, 1:]), "not classes × features"),
        (lambda x: x.update(weights_=x["weights_"][:1]), "` has the shape"),
        (lambda x: x.update(weights_=x["weights_"][:, :2], n_features_in_=2), "fit together"),
    ],
)
def test_a_missing_extra_or_misshapen_field_is_named(logistic, change, message):
    path, rows = logistic
    heading, _, blob = path.read_bytes().partition(b"\n")
    change((tree := unpack(blob)).fields["pipeline"].fields["model"].fields)
    path.write_bytes(heading + b"\n" + encode(tree))
    with pytest.raises(MedbenchError, match=message):
        medbench.predict(path, rows)


@pytest.mark.parametrize("logistic", [1], indirect=True)
def test_renaming_a_class_and_its_attributes_takes_one_line_of_upgrade(logistic, monkeypatch):
    expected = medbench.predict(*logistic)
    monkeypatch.setattr(Saved, "by_tag", {x: y for x, y in Saved.by_tag.items() if x != "logistic"})

    @dataclass(kw_only=True, eq=False)
    class LogisticRegression(ProbabilisticClassifier, tag="logistic"):
        C: float = 1.0
        slopes_: Annotated[Floats, "classes × features"] = fitted()
        bias_: Annotated[Floats, "classes"] = fitted()

        def _fit(self, data):
            raise AssertionError

        def _scores(self, X):
            return posterior(X @ self.slopes_.T + self.bias_)

    monkeypatch.delitem(upgrades._GAINED, "logistic")
    monkeypatch.setitem(
        upgrades.RENAMED, "logistic", {"weights_": "slopes_", "intercept_": "bias_"}
    )
    assert medbench.predict(*logistic).equals(expected)
