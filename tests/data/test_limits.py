"""Small files that would expand to huge ones."""

import gzip
import struct
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook
from PIL import Image
from scipy.io import savemat
from scipy.sparse import csc_array

from medbench.core.errors import DataError
from medbench.core.shipped import shipped
from medbench.data.readers import read_table
from medbench.data.source import File
from tests.frames import load

ZEROS = np.zeros(6_500_000)


def far_cell(path):
    book = Workbook()
    book.active["A1"] = book.active["XFD1000000"] = "label"
    book.save(path)


def edited(path, changes):
    source = Path(__file__).parent / f"files/book{path.suffix}"
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            for before, after in changes.items():
                content = content.replace(before, after)
            new.writestr(name, content)


def repeated_rows(path):
    row = b'<table:table-row table:number-rows-repeated="1000000"><table:table-cell'
    row += b' table:number-columns-repeated="9000" office:value-type="float" office:value="1"/>'
    end = b"</table:table>"
    edited(path, {end: row + b"</table:table-row>" + end})


def long_shared_text(path):
    cells = b"<row>" + b'<c t="s"><v>0</v></c>' * 5000 + b"</row></sheetData>"
    edited(path, {b"Notes": b"a" * 30_000, b"</sheetData>": cells})


def r_sequence(path):
    """1:2000000000, as R stores it."""

    def symbol(name):
        return struct.pack(">iiii", 2, 1, 0x40009, len(name)) + name

    start = b"X\n" + struct.pack(">iiii", 3, 0x40400, 0x30500, 5) + b"UTF-8"
    kind = symbol(b"compact_intseq") + symbol(b"base") + struct.pack(">5i", 2, 13, 1, 13, 254)
    state = struct.pack(">iidddi", 14, 3, 2e9, 1, 1, 254)
    path.write_bytes(start + struct.pack(">i", 238) + kind + state)


WRITERS = {
    "blank.csv.gz": lambda path: path.write_bytes(gzip.compress(b"x,label" + b"\n" * 2**25, 1)),
    "far.xlsx": far_cell,
    "shared.xlsx": long_shared_text,
    "repeated.ods": repeated_rows,
    "sequence.rds": r_sequence,
    "zeros.npz": lambda path: np.savez_compressed(path, X=ZEROS),
    "struct.mat": lambda path: savemat(path, {"s": {"X": ZEROS}}, do_compression=True),
    "sparse.mat": lambda path: savemat(path, {"s": {"X": csc_array((10**8, 100))}}),
    "zeros.parquet": lambda path: pd.DataFrame({"a": ZEROS}).to_parquet(path),
    "sparse.arff": lambda path: path.write_text(
        "@attribute a real\n" * 2000 + "@data\n" + "{}\n" * 5000
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_small_file_that_expands_is_refused(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    with pytest.raises(DataError, match="the limit"):
        load(path)


def test_a_stack_of_masks_is_ordinary_data(tmp_path):
    with np.load(shipped("datasets") / "lidc_outlines.npz") as bundled:
        images, label = np.tile(bundled["images"], (2, 1, 1)), np.tile(bundled["label"], 2)
    np.savez_compressed(
        path := tmp_path / "masks.npz", images=images / np.float32(255), label=label
    )
    assert len(read_table(File(path=path))) == 1740


def test_a_huge_image_is_refused(tmp_path):
    for name, side in (("yes", 8), ("no", 7100)):
        (tmp_path / name).mkdir()
        Image.new("1", (side, side)).save(tmp_path / name / "a.png")
    with pytest.raises(DataError, match="7,100×7,100 pixels"):
        load(tmp_path)
