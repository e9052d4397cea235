"""What differs on Windows and macOS, by the standard library's own rules for them."""

import ntpath
import os
import re
import tomllib
import zipfile
from codecs import BOM_UTF8
from io import BytesIO
from pathlib import Path, PurePosixPath, PureWindowsPath

import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import medbench
from medbench.core.files import in_order, path_from, write_atomically
from medbench.data.limits import Limits
from medbench.data.readers.image_folder import unpacked_folder
from medbench.report.sheet import Sheet

ROOT = Path(__file__).parents[1]


@given(st.lists(st.from_regex(r"[aAbB_ ]{1,2}/[aAbB_1]{1,2}", fullmatch=True), max_size=6))
def test_files_come_in_one_order_on_every_system(names):
    expected = [x.as_posix() for x in sorted(map(PurePosixPath, names))]
    assert [x.as_posix() for x in in_order(map(PureWindowsPath, names))] == expected


def test_accents_sort_alike_however_they_are_stored():
    for accented in ("\u00e9", "e\u0301"):
        assert in_order(map(PurePosixPath, [accented, "f"]))[0].name == "f"


def test_data_on_another_drive_get_their_full_path(monkeypatch):
    assert path_from(Path("specs"), Path("a.csv")) == "../a.csv"
    relpath = ntpath.relpath
    monkeypatch.setattr(os.path, "relpath", lambda *_: relpath("D:\\a.csv", "C:\\specs"))
    assert path_from(Path("specs"), Path("a.csv")) == Path("a.csv").resolve().as_posix()


def test_excel_is_told_of_letters_beyond_ascii():
    plain, accented = (Sheet([{"class": [name]}]).csv() for name in ("benign", "bénin"))
    assert plain == b"class\nbenign\n" and accented.startswith(BOM_UTF8)
    assert pd.read_csv(BytesIO(accented))["class"].tolist() == ["bénin"]


def test_a_zip_with_backslashes_keeps_its_folders(tmp_path):
    Image.new("L", (4, 4)).save(picture := BytesIO(), "png")
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        for name in ("set\\yes\\1.png", "set\\no\\1.png"):
            archive.writestr(name, picture.getvalue())
    folder = unpacked_folder(tmp_path / "set.zip", Limits())
    assert sorted(x.name for x in folder.iterdir()) == ["no", "yes"]


def test_a_file_that_is_open_elsewhere_is_named(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(OSError, match=r"summary\.csv is open in another program"):
        write_atomically(tmp_path / "summary.csv", b"")
    assert not list(tmp_path.iterdir())


def test_every_statement_of_the_version_agrees(cli):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text("utf-8"))["version"] == version
    assert medbench.__version__ == version and cli("--version") == (0, f"medbench {version}\n")


def test_the_shell_can_complete_a_command(cli, monkeypatch):
    for name, value in {"_MEDBENCH_COMPLETE": "complete_bash", "COMP_CWORD": "1"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("COMP_WORDS", "medbench re")
    assert re.findall(r"\w+", cli()[1]) == ["report", "reproduce"]
