import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medbench.core.state import decode, encode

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
    assert decode(encode(value)) == value


def test_arrays_keep_type_shape_and_memory_order():
    arrays = [np.arange(6.0).reshape(2, 3).T, np.array(["é", "肺"]), np.empty((0, 3), np.int8)]
    for before, after in zip(arrays, decode(encode(arrays)), strict=True):
        np.testing.assert_array_equal(after, before, strict=True)
        assert after.flags.f_contiguous == before.flags.f_contiguous


def test_nothing_that_could_run_code_is_written_or_read():
    with pytest.raises(TypeError):
        encode(np.array([print], dtype=object))
    for tree in ({"object": ["Popen", {}]}, {"array": ["|O", [1], "C", 0]}):
        header = json.dumps(tree).encode()
        with pytest.raises((KeyError, ValueError)):
            decode(len(header).to_bytes(8, "little") + header + bytes(16))
