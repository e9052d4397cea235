import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from medbench.core.errors import UnavailableError
from medbench.data import catalogue
from medbench.data.catalogue import CATALOGUE, catalogue_table
from medbench.data.catalogue.download import Remote, remotes
from medbench.data.loading import load_dataset
from medbench.data.source import Source

ARFF = b"@relation r\n@attribute x real\n@attribute class {1,2}\n@data\n0.5,1\n1.5,2\n"


@pytest.mark.parametrize("name", CATALOGUE)
def test_each_entry_has_its_stated_size_or_an_address(name):
    entry = CATALOGUE[name]
    assert entry.bundled != bool(remotes(name))
    if entry.bundled:
        timed = {"time": "time", "horizon": 1826} if name == "pbc" else {}
        data = load_dataset(Source(name=name, **timed), name).samples
        shape = (len(data), *(data.columns.image_shape or [len(data.columns)]))
        assert "×".join(f"{size:,}" for size in shape) == entry.size


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The file that a server on loopback gives for `flame`."""
    (root := tmp_path / "server").mkdir()
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    remote = Remote(
        "f.arff", hashlib.sha256(ARFF).hexdigest(), f"http://127.0.0.1:{server.server_port}/f.arff"
    )
    monkeypatch.setattr(catalogue, "remotes", lambda name: [remote])
    monkeypatch.setenv("MEDBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("MEDBENCH_OFFLINE")
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    yield root / "f.arff"
    server.shutdown()
    server.server_close()


def test_a_download_is_checked_and_cached(served, tmp_path):
    with pytest.raises(UnavailableError, match=r"(?s)download failed.*127\.0\.0\.1.*cache"):
        catalogue_table("flame")
    served.write_bytes(ARFF.replace(b"0.5", b"0.6"))
    with pytest.raises(UnavailableError, match="checksum"):
        catalogue_table("flame")
    assert not list((tmp_path / "cache").iterdir())
    served.write_bytes(ARFF)
    catalogue_table("flame")
    served.unlink()
    (parsed,) = (tmp_path / "cache/parsed").iterdir()
    parsed.write_bytes(parsed.read_bytes()[:-9])
    assert load_dataset(Source(name="flame"), "").samples.X.tolist() == [[0.5], [1.5]]


def test_a_failed_download_is_tried_again(served, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: served.write_bytes(ARFF))
    assert len(catalogue_table("flame")) == 2


def test_the_mirror_is_checked_too_and_never_written(served, monkeypatch):
    monkeypatch.setenv("MEDBENCH_DATA", str(served.parent))
    monkeypatch.setenv("MEDBENCH_OFFLINE", "1")
    served.write_bytes(ARFF + b"2.5,2\n")
    with pytest.raises(UnavailableError, match="fails its checksum"):
        catalogue_table("flame")
    served.write_bytes(ARFF)
    assert len(catalogue_table("flame")) == 2 and list(served.parent.iterdir()) == [served]
