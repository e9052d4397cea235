"""Programs outside Python that some tests need."""

import os
import shutil

import pytest


def program(*names):
    """CI installs these; elsewhere the test is skipped without them."""
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None and not os.environ.get("MEDBENCH_SKIP_NOTHING"):
        pytest.skip(f"needs {names[0]}")
    return found


def chromium():
    return program("chromium", "chromium-browser", "google-chrome", "chrome")
