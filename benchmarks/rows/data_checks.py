"""All the checks on a table, without reading it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.harness import Row
from benchmarks.peers.timing import timed
from medbench.core.neighbourhoods import linked_sets
from medbench.core.samples import Samples, numbered_columns
from medbench.data.cells.text_values import missing_spellings
from medbench.data.checks.guards import guards
from medbench.data.checks.made_up_rows import made_up_rows
from medbench.data.checks.not_patients import not_patients
from medbench.data.checks.profile import make_profile
from medbench.data.checks.related_rows import likeness_links, record_links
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


def frames(n_images: int, side: int = 28) -> Samples:
    """Smooth random pictures, of which a tenth are another's next frame."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_images, side, side)).cumsum(axis=1).cumsum(axis=2).reshape(n_images, -1)
    X[::10] = X[1::10] + rng.normal(size=X[::10].shape)
    columns = replace(numbered_columns(side * side), image_shape=(side, side))
    return Samples(X, np.arange(n_images) // 2 % 2, 2, columns)


def checks_row(work: str, source: Source) -> Row:
    opened = open_source(source)
    data, roles = build_dataset(source, opened, "table").samples, assign_roles(opened.table, source)

    def check() -> bool:
        profile = make_profile(source, opened.table, roles, data, missing_spellings())
        findings = not_patients(profile) + made_up_rows(profile, ("0", "1")) + guards(profile, None)
        links = record_links(data)
        if not profile.has_group:
            likeness_links(data, links, profile)
        return all(x.level != "stop" for x in findings)

    result = timed(check)
    return Row(f"All data checks, {work}", "", 1, result.seconds, None, result.answer, "no stop")


def images_row(n_images: int) -> Row:
    data = frames(n_images)
    result = timed(
        lambda: linked_sets(n_images, likeness_links(data, record_links(data))).max() + 1
    )
    found = abs(result.answer - 0.9 * n_images) < 0.01 * n_images
    work = f"All data checks, {n_images:,} images"
    return Row(work, "", 1, result.seconds, None, found, "finds the repeated frames")


def rows() -> Iterator[Row]:
    yield checks_row("100×25,000", Source(frame=genes(100, 25_000), label="label"))
    table = admissions(101_766)
    codes = tuple(name for name in table if name.startswith("code"))
    source = Source(frame=table, label="label", group="who", categorical=codes)
    yield checks_row("101,766×47 with patients", source)
    yield checks_row("1,000,000×30", Source(frame=genes(1_000_000, 30), label="label"))
    yield images_row(10_000)
