"""The works that a text cites by author and year."""

import tomllib
from pathlib import Path


def references_in(text: str) -> list[str]:
    """Each cited work in full, in the order of their authors."""
    works: dict[str, str] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return [work for words, work in works.items() if words in text]
