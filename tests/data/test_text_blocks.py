"""However a text file is cut into text_blocks, and whatever parses each, the table is the same."""

import random

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from medbench.core.errors import DataError
from medbench.data.cells.numbers import as_numbers
from medbench.data.cells.text_values import as_text, missing_spellings
from medbench.data.loading import build_dataset, open_source
from medbench.data.readers import arrow, read_table, text_blocks
from medbench.data.source import File, Source

ODD_CELLS = ["", "NA", ".", " 7 ", "<0.5", "1e3", "-inf", "1_0", '"2,345"', '"8"', ' "a b"', "é"]
ODD_CELLS += ['"two\nlines"', '"say ""x"""', '5"', '"a"b', '"', "#", '""', "0x1F", "+2", "nan"]


def messy_text(rng):
    separator, width = rng.choice(",;\t "), rng.randint(3, 6)
    mark = "," if separator == ";" else "."
    kinds = [rng.choice("nnnt") for _ in range(width - 1)]
    header = separator.join(f"h{x}" for x in range(width))
    lines = [header]
    for row in range(50):
        cells = [f"{rng.random():.2f}".replace(".", mark)]
        cells += [str(rng.randrange(99)) if x == "n" else rng.choice("uvw") for x in kinds]
        if row > 12 and rng.random() < 0.06:
            cells[rng.randrange(width)] = rng.choice(ODD_CELLS)
        lines.append(separator.join(cells))
        if row > 12 and rng.random() < 0.02:
            lines.append(rng.choice(["", "", separator * (width - 1), "# a remark", header, "1"]))
    return rng.choice(["\n", "\r\n", "\r"]).join(lines) + rng.choice(["", "\n"])


def contents(path):
    try:
        table = read_table(File(path=path, comment="#"))
    except DataError:
        return "refused"
    columns = []
    for cells in table.cells:
        numbers = as_numbers(cells, table.decimal, missing_spellings())
        columns.append(cells if numbers is None else numbers)
    return table.names, table.lines.tolist(), [[y.strip() for y in as_text(x)] for x in columns]


@pytest.mark.parametrize("wide", [500, 2])
def test_blocks_and_parsers_agree_on_messy_text(tmp_path, monkeypatch, wide):
    monkeypatch.setattr(arrow, "_WIDE", wide)
    path, read = tmp_path / "messy.csv", 0
    for seed in range(50):
        rng = random.Random(seed)
        path.write_bytes(messy_text(rng).encode())
        monkeypatch.setattr(text_blocks, "BLOCK_SIZE", 2**20)
        whole = contents(path)
        monkeypatch.setattr(text_blocks, "BLOCK_SIZE", rng.randint(40, 120))
        assert contents(path) == whole, seed
        read += whole != "refused"
    assert read > 20


@pytest.mark.parametrize("shape", [(300, 4), (12, 600)])
def test_clean_blocks_are_exact_numbers_and_codes_keep_their_spelling(tmp_path, monkeypatch, shape):
    monkeypatch.setattr(text_blocks, "BLOCK_SIZE", 2000)
    X = np.random.default_rng(0).lognormal(size=shape)
    X[-1, 1] = np.nan
    frame = pd.DataFrame(X).add_prefix("g").assign(stage=["2.1", "2.10"] * (len(X) // 2))
    frame.insert(0, "who", [f"{x:04}" for x in range(len(X))])
    frame.to_csv(path := tmp_path / "t.csv", index=False)
    splits, split = [], text_blocks.Blocks.split
    monkeypatch.setattr(
        text_blocks.Blocks, "split", lambda *x: splits.append(x[0].next_line) or split(*x)
    )
    table = read_table(File(path=path), verbatim=["Stage"])
    assert set(splits) == {1}
    np.testing.assert_array_equal(np.array(table.cells[1:-1]).T, X)
    assert [table[x].tolist() for x in ("who", "stage")] == [[*frame.who], [*frame.stage]]


def test_a_late_word_leaves_the_whole_column_as_it_was_typed(tmp_path, monkeypatch):
    monkeypatch.setattr(text_blocks, "BLOCK_SIZE", 100)
    codes = ["250.10", "250.1"] * 100 + ["V45"]
    (path := tmp_path / "t.csv").write_text("icd,x\n" + "".join(f"{x},1\n" for x in codes))
    table = read_table(File(path=path))
    assert table["icd"].tolist() == codes and table["x"].dtype == float


def test_a_gene_matrix_in_blocks_leaves_out_its_annotations(tmp_path, monkeypatch):
    monkeypatch.setattr(text_blocks, "BLOCK_SIZE", 500)
    X = np.random.default_rng(0).normal(size=(80, 4))
    frame = pd.DataFrame(X, columns=list("abcd")).assign(symbol="TP53").rename_axis("probe")
    frame.to_csv(path := tmp_path / "genes.csv", sep=";", decimal=",")
    table = read_table(File(path=path), transpose=True)
    np.testing.assert_array_equal(table.cells[1:], X)
    assert (table.names[:3], table.annotations) == (["sample", "0", "1"], ("symbol",))


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("keys", [{}, {"drop": ("g1",)}, {"missing": ("7.5",)}])
def test_a_table_of_numbers_is_held_once_and_never_changed(tmp_path, monkeypatch, threads, keys):
    monkeypatch.setattr(text_blocks, "BLOCK_SIZE", 500)
    monkeypatch.setattr(pa, "cpu_count", lambda: threads)
    X = np.random.default_rng(0).normal(size=(300, 3))
    X[200, 0] = 7.5
    frame = pd.DataFrame(X).add_prefix("g")
    frame.assign(state=["ill", "well"] * 150).to_csv(path := tmp_path / "t.csv", index=False)
    opened = open_source(source := Source(path=path, label="state", positive="ill", **keys))
    features = build_dataset(source, opened, "t").samples.X
    expected = frame.drop(columns=[*keys.get("drop", ())])
    np.testing.assert_array_equal(features, expected.mask((expected == 7.5) & ("missing" in keys)))
    assert np.shares_memory(features, opened.table["g0"]) == (not keys)
    assert opened.table["g0"][200] == 7.5
