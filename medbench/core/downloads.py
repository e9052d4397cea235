"""The folders that hold downloaded and cached files, and whether downloads are allowed."""

import os
from pathlib import Path


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("MEDBENCH_CACHE") or user_cache_path("medbench"))


def download_folders() -> list[Path]:
    """The folders to search before a download: the user's own copies, and then the cache."""
    return [*(Path(x) for x in [os.environ.get("MEDBENCH_DATA")] if x), cache_folder()]


def is_offline() -> bool:
    return os.environ.get("MEDBENCH_OFFLINE", "0") not in ("", "0")
