"""`reproduce`: every paper's items and claims, into one folder."""

from collections import Counter
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TypeVar

from medbench.core.errors import MedbenchError, suggestion
from medbench.papers.index import QUICK, Index
from medbench.papers.lab import Lab, NothingToShowError
from medbench.papers.tables import table_files
from medbench.papers.values import Paper, PaperFigure, PaperTable
from medbench.report.figures.style import COLOURS, rendered, style
from medbench.report.folder import export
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
    """Whether all the data were at hand."""
    if key is not None and key not in KEYS:
        raise MedbenchError(f"Unknown paper '{key}'. {suggestion(key, KEYS)}")
    index = Index(out or Path("results", "papers-quick" if quick else "papers"), quick=quick)
    missing: dict[str, str] = {}
    for paper in map(load_paper, [key] if key else KEYS):
        folder = index.folder / "runs"
        lab = Lab(
            key=paper.key, folder=folder, quick=quick, jobs=jobs, fresh=fresh, progress=progress
        )
        with style():
            files = _reproduce(paper, lab, index, missing, say)
        stored = [x for x in KEYS if any(y.startswith(f"{x}/") for y in index.record["items"])]
        export(index, files | {"README.md": index.readme(map(load_paper, stored))}, prune=False)
    for name, reason in missing.items():
        say(f"Missing {name}: {reason}")
    say(f"Results: {index.folder / 'README.md'}")
    return not missing


def _reproduce(
    paper: Paper, lab: Lab, index: Index, missing: dict[str, str], say: Callable[[str], None]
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
    for name, make in paper.items.items():
        item, path = attempt(make), f"{paper.key}/{name}"
        absent = ", ".join(lab.missing) or "data that are not bundled"
        if item is None:
            say(f"{path}: not made, for want of {absent}")
        elif lab.missing:
            # It must not replace a whole table from an earlier run.
            caption = f"PARTIAL (without {absent}). {item.caption}"
            files |= _files(f"partial/{path}", item._replace(caption=caption), quick=False)
            say(f"{path}: left as it was; partial/{path} is without {absent}")
        else:
            if lab.quick:
                item = item._replace(caption=f"{QUICK} {item.caption}")
            made = _files(path, item, quick=lab.quick)
            verdicts = Counter(value.verdict for value in item.values if not value.is_time)
            formats = [file.rpartition(".")[2] for file in made]
            index.record["items"][path] = {
                "caption": item.caption,
                "formats": formats,
                "verdicts": verdicts,
            }
            files |= made
            say(f"{path}: {', '.join(f'{x} {n}' for x, n in verdicts.most_common()) or 'made'}")
    for claim, test in paper.claims.items():
        if (result := attempt(test)) is not None and not lab.missing:
            index.record["claims"][claim] = list(result)
            say(f"{paper.key}: {claim} [{result.status}]")
    return files


def _files(path: str, item: PaperTable | PaperFigure, *, quick: bool) -> dict[str, bytes]:
    files = {}
    if isinstance(item, PaperFigure):
        if quick:
            item.figure.text(0.995, 0.995, "QUICK RUN", ha="right", va="top", color=COLOURS[1])
        files[f"{path}.png"] = rendered(item.figure, "png")
    return files | (
        table_files(path, item.caption, item.values, quick=quick) if item.values else {}
    )
