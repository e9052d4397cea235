"""The `reproduce` command: every paper's items and claims, into one folder."""

from collections import Counter
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TypeVar

from matplotlib.figure import Figure

from medbench.core.errors import MedbenchError, suggestion
from medbench.papers.agreement import agreement_figure
from medbench.papers.index import Index, ItemRecord, PaperRecord, counted_values, findings
from medbench.papers.lab import Lab, NothingToShowError
from medbench.papers.pages import AGREEMENT, QUICK, details_page, first_page
from medbench.papers.paper import Item, Paper
from medbench.papers.tables import table_files
from medbench.papers.values import Value
from medbench.report.figures.style import COLOURS, rendered, style
from medbench.report.ledger import export
from medbench.workflow.compute import Progress

KEYS = ("elm_vs_bp", "mss_fmm", "l1l2_elm", "pso_kelm", "nl_dqn", "beyond")

T = TypeVar("T")


def load_paper(key: str) -> Paper:
    paper: Paper = import_module(f"medbench.papers.{key}").PAPER
    return paper


def reproduce_papers(
    key: str | None,
    out: Path | None,
    *,
    quick: bool = False,
    jobs: int | None = None,
    fresh: bool = False,
    say: Callable[[str], None] = print,
    progress: Progress = lambda done, total: None,
) -> bool:
    """Reproduces one paper or all, and returns whether all the data were at hand."""
    if key is not None and key not in KEYS:
        raise MedbenchError(f"Unknown paper '{key}'. {suggestion(key, KEYS)}")
    index = Index(out or Path("results", "papers-quick" if quick else "papers"), quick=quick)
    missing: dict[str, str] = {}
    with style():
        for name in [key] if key else KEYS:
            paper, record = load_paper(name), index.record.papers.setdefault(name, PaperRecord())
            limits = paper.quick if quick else None
            lab = Lab(name, index.folder / "runs", limits, jobs, fresh, progress)
            export(index, _reproduce(paper, lab, record, missing, say), prune=False)
        export(index, _overview(index), prune=False)
    for name, reason in missing.items():
        say(f"Missing {name}: {reason}")
    say(f"Results: {index.folder / 'README.md'}")
    return not missing


def _overview(index: Index) -> dict[str, bytes]:
    stored, quick = index.record.papers, index.record.quick
    records = {key: stored[key] for key in KEYS if key in stored and stored[key].items}
    papers = {key: load_paper(key) for key in records}
    files = {"README.md": first_page(papers, records, quick=quick)}
    if any(record.counted for record in records.values()):
        files[AGREEMENT] = _png(agreement_figure(records), quick=quick)
    return files


def _reproduce(
    paper: Paper, lab: Lab, record: PaperRecord, missing: dict[str, str], say: Callable[[str], None]
) -> dict[str, bytes]:
    def attempt(make: Callable[[Lab], T]) -> T | None:
        lab.missing.clear()
        try:
            return make(lab)
        except NothingToShowError:
            return None
        finally:
            missing.update(lab.missing)

    files: dict[str, bytes] = {}
    values: dict[str, list[Value]] = {}
    for name, make in paper.items.items():
        item, path = attempt(make), f"{lab.key}/{name}"
        absent = ", ".join(lab.missing) or "data that are not bundled"
        if item is None:
            say(f"{path}: not made, for want of {absent}")
        elif lab.missing:
            # It must not replace a whole table from an earlier run.
            caption = f"PARTIAL (without {absent}). {item.caption}"
            files |= _files(f"partial/{path}", item._replace(caption=caption), quick=False)
            say(f"{path}: left as it was; partial/{path} is without {absent}")
        else:
            caption = f"{QUICK} {item.caption}" if lab.quick else item.caption
            made = _files(path, item._replace(caption=caption), quick=bool(lab.quick))
            formats = [file.rpartition(".")[2] for file in made]
            record.items[name] = ItemRecord(item.caption, formats, counted_values(item.values))
            files, values[name] = files | made, item.values
            say(f"{path}: made")
    for claim, test in (paper.claims | paper.stand_in_claims).items():
        if (result := attempt(test)) is not None and not lab.missing:
            record.claims[claim] = result
            say(f"{lab.key}: {claim} [{result.in_words}]")
    if verdicts := Counter(finding.verdict for finding in findings(record.counted)):
        say(f"{lab.key}: findings: {', '.join(f'{x} {n}' for x, n in verdicts.most_common())}")
    if paper.main_item in values:
        summary = attempt(lambda lab: paper.summary(lab, values[paper.main_item]))
        if not lab.missing:
            record.summary = summary
    if record.items:
        files[f"{lab.key}/README.md"] = details_page(lab.key, paper, record, quick=bool(lab.quick))
    return files


def _png(figure: Figure, *, quick: bool) -> bytes:
    if quick:
        figure.text(0.995, 0.995, "QUICK RUN", ha="right", va="top", color=COLOURS[1])
    return rendered(figure, "png")


def _files(path: str, item: Item, *, quick: bool) -> dict[str, bytes]:
    files = {f"{path}.png": _png(item.figure, quick=quick)} if item.figure else {}
    if item.values:
        files |= table_files(path, item.caption, item.values, quick=quick)
    return files
