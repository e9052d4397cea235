"""Every file of a results folder but the store."""

import json
import re
from dataclasses import asdict

from medbench.analysis.runs import Analysis
from medbench.core.options import Options
from medbench.report.document import compose
from medbench.report.renderers.latex import render_latex
from medbench.report.renderers.markdown import render_markdown
from medbench.report.rules import rule_files
from medbench.report.sections.across import standings_table
from medbench.report.sheet import Sheet
from medbench.report.trees import tree_files
from medbench.storage.store import FORMAT


def export_files(analysis: Analysis, tables: dict[str, Sheet], *, report: bool) -> dict[str, bytes]:
    files = {f"{name}.csv": sheet.csv() for name, sheet in tables.items()}
    if report:
        from medbench.report.figures.style import style
        from medbench.report.renderers.html import render_html
        from medbench.report.renderers.word import render_word

        with style():
            document = compose(analysis, "files", "report")
        files["report.html"] = render_html(document.blocks, analysis.run.name).encode()
        files["report.docx"] = render_word(document.blocks, analysis.run.name)
    else:
        document = compose(analysis, "files")
    if analysis.across is not None:
        table = standings_table(analysis, analysis.across)
        files["across_datasets.tex"] = render_latex([table]).encode()
    return files | {
        "summary.md": render_markdown(document.blocks).encode(),
        "summary.tex": render_latex(document.blocks).encode(),
        "run.json": _run_json(analysis).encode(),
        **rule_files(analysis),
        **tree_files(analysis),
        **document.files,
    }


def _run_json(analysis: Analysis) -> str:
    run, data = analysis.run, Options()
    for x in run.cohorts:
        data[x.name] = (asdict(x.data) if x.data else {}) | {
            "kind": x.kind,
            "overview": x.overview,
            "audit": [finding.message for finding in x.findings],
            "findings": [asdict(finding) for finding in x.findings],
        }
    record = {"format": FORMAT, "spec": run.spec, "data": data, **asdict(run.environment)}
    if (across := analysis.across) and across.friedman:
        ranks = dict(zip(across.labels, across.friedman.mean_ranks.tolist(), strict=True))
        record["friedman"] = across.friedman._asdict() | {"mean_ranks": ranks}
    text = json.dumps(record, indent=1, ensure_ascii=False) + "\n"
    # JSON escapes only the lower control characters.
    return re.sub(r"[\x7f-\x9f]", lambda match: f"\\u{ord(match[0]):04x}", text)
