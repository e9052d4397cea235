"""Finds or fetches a catalogue file, and never hands over one that fails its checksum."""

import csv
import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from medbench.core.downloads import cache_folder, download_folders, is_offline
from medbench.core.errors import UnavailableError
from medbench.core.shipped import shipped

_TIMEOUT_SECONDS = (4, 30)
_RETRIES = 2


class Remote(NamedTuple):
    file: str
    sha256: str
    url: str


@cache
def remotes(dataset: str) -> list[Remote]:
    with (shipped("datasets") / "downloads.csv").open(encoding="utf-8") as listed:
        rows = [row for row in csv.DictReader(listed) if row["dataset"] == dataset]
    return [Remote(row["file"], row["sha256"], row["url"]) for row in rows]


def fetch_files(wanted: list[Remote]) -> list[Path]:
    paths, damaged = [], []
    for remote in wanted:
        copies = [path for x in download_folders() if (path := x / remote.file).is_file()]
        intact = [x for x in copies if hashlib.sha256(x.read_bytes()).hexdigest() == remote.sha256]
        damaged += [f" {path} fails its checksum." for path in copies if not intact]
        try:
            paths.append(intact[0] if intact else _download(remote))
        except UnavailableError as error:
            addresses = "".join(f"\n  {remote.url}" for remote in wanted)
            raise UnavailableError(
                f"{error}{''.join(damaged)} Download{addresses}\ninto {cache_folder()}, or into a"
                " folder that MEDBENCH_DATA names."
            ) from None
    return paths


def _download(remote: Remote) -> Path:
    if is_offline():
        raise UnavailableError("MEDBENCH_OFFLINE forbids downloads.")
    import pooch

    downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
    # It would log each download to the terminal.
    logger = pooch.get_logger()
    was_disabled, logger.disabled = logger.disabled, True
    checksums, addresses = {remote.file: remote.sha256}, {remote.file: remote.url}
    store = pooch.Pooch(cache_folder(), "", checksums, addresses, retry_if_failed=_RETRIES)
    try:
        path = store.fetch(remote.file, downloader=downloader)
    except OSError as error:
        raise UnavailableError(f"The download failed ({type(error).__name__}).") from None
    except ValueError:
        raise UnavailableError("The download failed its checksum, and was discarded.") from None
    finally:
        logger.disabled = was_disabled
    return Path(path)
