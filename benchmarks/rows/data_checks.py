"""All the checks on a table, without reading it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.harness import Row
from benchmarks.peers.timing import timed
from medbench.data.cells.text_values import missing_spellings
from medbench.data.checks.audit import audit
from medbench.data.checks.copies import find_copies
from medbench.data.checks.guards import guards
from medbench.data.checks.profile import make_profile
from medbench.data.columns.roles import assign_roles
from medbench.data.loading import build_dataset, open_source
from medbench.data.source import Source


def genes(n_rows: int, n_genes: int) -> pd.DataFrame:
    values = np.random.default_rng(0).lognormal(5, 1, (n_rows, n_genes))
    return pd.DataFrame(values).add_prefix("g").assign(label=np.arange(n_rows) % 2)


def admissions(n_rows: int) -> pd.DataFrame:
    """Counts, categories of up to 700 levels, and patients who come back."""
    rng = np.random.default_rng(0)
    counts = {f"count{index}": rng.poisson(2 + 5 * index, n_rows) for index in range(8)}
    sizes = [700] * 3 + [20] * 6 + [4] * 30
    codes = {
        f"code{index}": np.char.add(rng.integers(size, size=n_rows).astype(str), "-th kind")
        for index, size in enumerate(sizes)
    }
    patients = rng.integers(n_rows, size=n_rows)
    return pd.DataFrame(counts | codes).assign(who=patients, label=rng.integers(3, size=n_rows))


def checks_row(work: str, source: Source) -> Row:
    opened = open_source(source)
    dataset, roles = build_dataset(source, opened, "table"), assign_roles(opened.table, source)

    def check() -> bool:
        data = dataset.samples
        profile = make_profile(source, opened.table, roles, data, missing_spellings())
        findings = guards(profile, dataset.ids) + audit(dataset)
        return find_copies(data) is None and all(x.level != "stop" for x in findings)

    result = timed(check)
    return Row(f"All data checks, {work}", "", 1, result.seconds, None, result.answer, "no stop")


def rows() -> Iterator[Row]:
    yield checks_row("100×25,000", Source(frame=genes(100, 25_000), label="label"))
    table = admissions(101_766)
    codes = tuple(name for name in table if name.startswith("code"))
    source = Source(frame=table, label="label", group="who", categorical=codes)
    yield checks_row("101,766×47 with patients", source)
    yield checks_row("1,000,000×30", Source(frame=genes(1_000_000, 30), label="label"))
