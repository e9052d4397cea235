"""The commands that make or use a saved model. Like the others, they import late."""

from collections import Counter
from pathlib import Path
from typing import Annotated, cast

from typer import Argument, Option

from medbench.cli.options import (
    AS_TRAINED,
    Codes,
    Comment,
    DecimalComma,
    Duplicates,
    Encoding,
    Exclude,
    Force,
    Group,
    Header,
    Ids,
    Label,
    Member,
    ModelFile,
    NoHeader,
    NoReport,
    Sheet,
    Spec,
    Transposed,
    Variable,
    by_column,
    decimal_mark,
)


def fit(
    spec: Spec,
    out: Annotated[Path, Option(metavar="FILE", help="Where to save the model.")],
    dataset: Label = None,
    reducer: Label = None,
    model: Label = None,
) -> None:
    """Train one pipeline on all rows and save it."""
    from medbench.report.renderers.terminal import say
    from medbench.spec.entries import options_text
    from medbench.workflow import fitting

    about = fitting.fit(spec, out, dataset=dataset, reducer=reducer, model=model).provenance
    say(f"{about.dataset}: {about.overview}")
    for finding in about.findings:
        say(f"  Note: {finding.message}", "yellow")
    chosen = f" ({options_text(about.chosen)})" if about.chosen else ""
    say(f"Saved {about.model.label}{chosen}, trained on {about.n_rows:,} rows, to {out}")


def predict(
    file: ModelFile,
    data: Annotated[Path, Argument(help="The new rows; columns are matched by name.")],
    out: Annotated[Path, Option(metavar="CSV", help="Where to write the predictions.")],
    force: Force = False,
    id_column: Ids = None,
    group: Group = None,
    sheet: Sheet = None,
    member: Member = None,
    variable: Variable = None,
    encoding: Encoding = None,
    decimal_comma: DecimalComma = None,
    missing: Codes = None,
    comment: Comment = None,
    header: Header = None,
    no_header: NoHeader = False,
    transpose: Transposed = None,
    duplicates: Duplicates = None,
) -> None:
    """Apply a saved model to new rows."""
    from medbench.report.renderers.terminal import say
    from medbench.report.single_file import write_own_file
    from medbench.workflow.predicting import apply_model

    table, findings = apply_model(
        file,
        data,
        by_column(missing, otherwise="*"),
        force=force,
        group=group,
        id=id_column,
        sheet=sheet,
        member=member,
        variable=variable,
        encoding=encoding,
        comment=comment,
        header=False if no_header else header,
        decimal=decimal_mark(decimal_comma),
        transpose=transpose,
        duplicates=duplicates,
    )
    write_own_file(out, table.csv())
    for finding in findings:
        say(f"Note: {finding.message}", "yellow")
    counts = Counter[str](cast(list[str], table.blocks[0]["predicted"]))
    listed = ", ".join(f"{name} {count:,}" for name, count in counts.most_common())
    say(f"Wrote {counts.total():,} predictions to {out}: {listed}")


def validate(
    file: ModelFile,
    data: Annotated[Path, Argument(help="Labelled patients that the model has not seen.")],
    out: Annotated[Path, Option(metavar="DIR", help="The results folder.")],
    label: Annotated[str | None, Option(metavar="COLUMN", help=AS_TRAINED)] = None,
    recalibrate: Annotated[
        Path | None, Option(metavar="FILE", help="Also save a copy with its risks updated.")
    ] = None,
    recode: Annotated[
        list[str] | None, Option(metavar="THEIRS=OURS", help="A label, and the model's class.")
    ] = None,
    positive: Annotated[str | None, Option(metavar="CLASS", help=AS_TRAINED)] = None,
    site: Annotated[str | None, Option(metavar="COLUMN", help=AS_TRAINED)] = None,
    group: Group = None,
    id_column: Ids = None,
    exclude: Exclude = None,
    labels: Annotated[Path | None, Option(help="A second file with the labels.")] = None,
    labels_id: Annotated[str | None, Option(metavar="COLUMN", help="The ids in that file.")] = None,
    force: Force = False,
    no_report: NoReport = False,
    sheet: Sheet = None,
    member: Member = None,
    variable: Variable = None,
    encoding: Encoding = None,
    decimal_comma: DecimalComma = None,
    missing: Codes = None,
    comment: Comment = None,
    header: Header = None,
    no_header: NoHeader = False,
    transpose: Transposed = None,
    duplicates: Duplicates = None,
) -> None:
    """Test a saved model on a labelled cohort, and write its report; fit nothing."""
    from medbench.cli.results import show_audit, show_results
    from medbench.report.renderers.terminal import say
    from medbench.workflow import validating

    classes: dict[str, list[str]] = {}
    for theirs, (*_, ours) in by_column(recode).items():
        classes.setdefault(ours, []).append(theirs)
    results = validating.validate(
        file,
        data,
        out,
        label=label,
        recalibrate=recalibrate,
        positive=positive,
        classes=classes,
        group=group,
        site=site,
        exclude=by_column(exclude),
        missing=by_column(missing, otherwise="*"),
        labels={"path": labels, "id": labels_id} if labels else None,
        force=force,
        report=not no_report,
        id=id_column,
        sheet=sheet,
        member=member,
        variable=variable,
        encoding=encoding,
        comment=comment,
        header=False if no_header else header,
        decimal=decimal_mark(decimal_comma),
        transpose=transpose,
        duplicates=duplicates,
    )
    show_audit(results.analysis.run)
    show_results(results)
    if recalibrate is not None:
        say(f"Saved the recalibrated model to {recalibrate}")


def explain(
    file: ModelFile,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for its page and tables.")],
    data: Annotated[
        Path | None, Argument(help="Patients whose scores are to be explained.")
    ] = None,
    force: Force = False,
    sheet: Sheet = None,
    member: Member = None,
    variable: Variable = None,
    encoding: Encoding = None,
    decimal_comma: DecimalComma = None,
    missing: Codes = None,
    comment: Comment = None,
    header: Header = None,
    no_header: NoHeader = False,
    transpose: Transposed = None,
) -> None:
    """Write a saved model's equation, curves or rules, and each patient's contributions."""
    from medbench.cli.handover import show_explained
    from medbench.workflow import explaining

    explained = explaining.explain(
        file,
        data,
        out,
        sheet=sheet,
        member=member,
        variable=variable,
        encoding=encoding,
        missing=by_column(missing, otherwise="*"),
        force=force,
        comment=comment,
        header=False if no_header else header,
        decimal=decimal_mark(decimal_comma),
        transpose=transpose,
    )
    show_explained(explained)


def export(
    file: Annotated[Path, Argument(help="A `logistic`, `lasso` or `auto` model that `fit` saved.")],
    out: Annotated[Path, Option(metavar="FILE.html", help="Where to write the calculator.")],
) -> None:
    """Write a saved model as a calculator that needs only a browser."""
    from medbench.report.renderers.terminal import say
    from medbench.workflow import exporting

    for finding in exporting.export(file, out):
        say(f"Note: {finding.message}", "yellow")
    say(f"Wrote {out}. It works offline, in any browser.")
