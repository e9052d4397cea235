"""Every file of a results folder but the store."""

import json

from medbench.engine.store import FORMAT
from medbench.report.analysis import Analysis
from medbench.report.extras import explanation_files
from medbench.report.sheet import Sheet
from medbench.report.summary import summary_latex, summary_markdown


def export_files(analysis: Analysis, tables: dict[str, Sheet], *, report: bool) -> dict[str, bytes]:
    files = {f"{name}.csv": sheet.csv() for name, sheet in tables.items()}
    files |= {
        "summary.md": summary_markdown(analysis).encode(),
        "summary.tex": summary_latex(analysis).encode(),
        "run.json": _run_json(analysis).encode(),
        **explanation_files(analysis),
    }
    if report:
        from medbench.report.figures.gallery import draw_all
        from medbench.report.page import report_page

        pictures = draw_all(analysis)
        files |= {f"figures/{x.stem}.png": x.png for x in pictures}
        files |= {f"figures/{x.stem}.pdf": x.pdf for x in pictures}
        files["report.html"] = report_page(analysis, pictures).encode()
    return files


def _run_json(analysis: Analysis) -> str:
    run = analysis.run
    record = {
        "format": FORMAT,
        "spec": run.spec,
        "data": {
            trial.name: {**trial.facts, "overview": trial.overview, "audit": trial.notes}
            for trial in run.trials
        },
        **run.environment,
    }
    if (ranking := analysis.ranking) is not None:
        ranks = dict(zip(ranking.labels, ranking.test.mean_ranks.tolist(), strict=True))
        record["friedman"] = ranking.test._asdict() | {"mean_ranks": ranks}
    return json.dumps(record, indent=1, ensure_ascii=False) + "\n"
