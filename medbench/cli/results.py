"""What `run`, `check` and `report` print."""

from medbench.cli.terminal import say, show_table
from medbench.engine.plan import Plan
from medbench.report.analysis import TrialResult
from medbench.report.summary import cell_remarks
from medbench.report.verdict import overall_verdict, trial_verdict
from medbench.report.wording import counted, duration, in_words, metric_name, percent, with_interval
from medbench.workflow.running import Results

_MOST_ROWS = 30
_SHORT = {"accuracy": "Acc", "sensitivity": "Sens", "specificity": "Spec", "auc": "AUC"}


def show_audit(plan: Plan) -> None:
    said = set()
    for trial in plan.trials:
        # An external test shares its dataset, and so its audit, with the trial before it.
        name = trial.name.removesuffix(" (external)")
        lines = [
            f"{name}: {trial.overview or 'unavailable.'}",
            *(f"  Note: {x}" for x in trial.notes),
        ]
        for place, line in enumerate(lines):
            if (name, line) not in said:
                said.add((name, line))
                say(line, "yellow" if place else "")


def show_plan(plan: Plan) -> None:
    show_audit(plan)
    for trial in plan.trials:
        say()
        if trial.error:
            say(f"{trial.name}: {trial.error}", "red")
            continue
        fits = sum(len(cell.keys) * (1 + len(cell.permuted_keys)) for cell in trial.cells)
        cells, splits = counted(len(trial.cells), "cell"), counted(len(trial.splits), "split")
        say(
            f"{trial.name}: {cells} × {splits}"
            f" ({trial.cv['scheme']}): {counted(fits, 'fit')}, not counting inner folds.",
            "bold",
        )
        for kind in ("reducer", "model"):
            labels = list({getattr(cell, kind): None for cell in trial.cells})
            say(f"  {kind.capitalize()}s: {in_words(labels, 12)}")


def show_results(results: Results) -> None:
    analysis = results.analysis
    for trial in analysis.trials:
        say()
        say(trial.name, "bold cyan")
        if any(cell.ok for cell in trial.cells):
            _table(trial)
        for remark in cell_remarks(trial):
            say(remark, "red" if ": failed: " in remark else "yellow")
        if verdict := trial_verdict(trial):
            say(verdict)
    say()
    if overall := overall_verdict(analysis):
        say(overall)
    page = results.folder / "report.html"
    say(f"Results: {results.folder}" + f" (open {page.name})" * page.exists())


def _table(trial: TrialResult) -> None:
    others = [metric for metric in _SHORT if metric != trial.metric]
    cells = [cell for cell in trial.ordered if cell.ok]
    rows = [
        [
            cell.label,
            with_interval(cell.estimate(trial.metric)),
            *(percent(cell.estimate(metric).value) for metric in others),
            duration(cell.mean("fit_seconds")),
        ]
        for cell in cells[:_MOST_ROWS]
    ]
    header = ["%", metric_name(trial.metric, capital=True), *(_SHORT[x] for x in others), "Fit"]
    show_table(header, rows, numbers=True, lead=bool(trial.ranked))
    if len(cells) > _MOST_ROWS:
        say(f"summary.csv has the other {len(cells) - _MOST_ROWS} cells.")
