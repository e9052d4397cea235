"""A guessed code page is named and remembered, and an unknown one is asked for."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import medbench
from medbench.core.errors import DataError
from medbench.data.readers import read_table
from medbench.data.source import File
from tests.frames import clinic, entry, load


def read(path, **keys):
    return read_table(File(path=path, **keys))


def notes(found):
    return {finding.code: finding.message for finding in found.findings}


def test_a_model_remembers_the_code_page_that_a_note_names(tmp_path):
    frame = clinic().assign(smoker=lambda x: np.where(x.smoker, "sim", "não"))
    frame.to_csv(path := tmp_path / "t.csv", index=False, encoding="cp1252")
    assert "cp1252" in notes(load(path))["code_page"]
    assert "code_page" not in notes(load(path, encoding="cp1252"))
    medbench.fit({"dataset": entry(path), "model": "logistic"}, model := tmp_path / "t.model")
    new = frame.iloc[:1, :-1].assign(smoker="não")
    expected = medbench.predict(model, new).score_yes.tolist()
    for encoding in ("cp1252", "utf-8", "utf-16"):
        new.to_csv(path, index=False, encoding=encoding)
        assert medbench.predict(model, path).score_yes.tolist() == expected


def test_text_that_cannot_be_decoded_asks_for_its_encoding(tmp_path):
    frame = pd.DataFrame({"UNIT": ["@g/L"], "X": [1.0]})
    pyreadstat.write_xport(frame, path := tmp_path / "t.xpt")
    path.write_bytes(path.read_bytes().replace(b"@g/L", b"\xb5g/L"))
    (text := tmp_path / "t.csv").write_bytes(b"UNIT,X\n\xb5g/L,1\n")
    for name, keys in ((path, {}), (text, {"encoding": "utf-8"})):
        with pytest.raises(DataError, match="Add `encoding`"):
            read(name, **keys)
        assert read(name, encoding="latin-1")["UNIT"].tolist() == ["µg/L"]
    pyreadstat.write_por(frame, path := tmp_path / "t.por")
    assert read(path, encoding="cp1252")["X"].tolist() == [1]
