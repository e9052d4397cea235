"""`init`: a commented spec that suits a file and runs as it is."""

import shlex
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from medbench.core.errors import DataError, MedbenchError
from medbench.core.files import path_from
from medbench.core.findings import Finding, StopError
from medbench.core.options import options_of
from medbench.data.checks.identifiers import names_an_id
from medbench.data.columns.diagnosis import UNREADABLE
from medbench.data.columns.roles import assign_roles
from medbench.data.dataset import Dataset
from medbench.data.guessing import guess_codes, guess_roles
from medbench.data.loading import Opened, build_dataset, open_source
from medbench.data.remedies import escaped, spec_line, with_fix
from medbench.data.source import GroupPattern, Matrix, Source
from medbench.data.time.statuses import COMPETING_CODE
from medbench.workflow.starter_methods import method_lines
from medbench.workflow.starter_predictors import predictor_lines

CHECK = "# CHECK:"

_MAX_ROUNDS, _MAX_REASONS = 30, 8
# Keys that change how the file is read.
_READING = {*options_of(Matrix), "exclude", "categorical", "group", "site"}
_WITH_TIME = {
    "horizon": "the time of the risk; choose the one that matters to your patients",
    "competing": "taken to end the chance of the event; delete the line if it only censors",
    "positive": "taken for the event",
}


class _Draft:
    """The dataset's keys so far, and why each guessed one is there."""

    def __init__(self, source: Source) -> None:
        self.given, self.source, self.accepted = source, source, list[Finding]()

    @cached_property
    def opened(self) -> Opened:
        return open_source(self.source)

    def accept(self, findings: Sequence[Finding]) -> bool:
        """Take each one's likelier reading, and say whether that changed anything."""
        before, self.source = self.source, self.given
        self.accepted = _still_needed([*self.accepted, *findings])
        for finding in self.accepted:
            self.source = with_fix(self.source, finding.fix)
        changed = {x for x in options_of(Source) if getattr(before, x) != getattr(self.source, x)}
        if changed & _READING:
            vars(self).pop("opened", None)
        return bool(changed)

    def load(self, title: str) -> Dataset:
        """Answer each stop as its `fix` says, until none is left."""
        for _ in range(_MAX_ROUNDS):
            try:
                table = self.opened.table
                self.accept(guess_roles(table, assign_roles(table, self.source)))
                dataset = build_dataset(self.source, self.opened, title)
                guesses = guess_codes(table, assign_roles(table, self.source))
                guesses += [x for x in dataset.findings if x.code == COMPETING_CODE]
                if not self.accept(guesses):
                    return dataset
            except StopError as error:
                lost = [name for x in error.stops for name in _measurements_lost(x)]
                if self.accept([x for x in error.stops if not _measurements_lost(x)]):
                    continue
                if not lost:
                    raise
                options = escaped(" ".join(f"--drop {shlex.quote(x)}" for x in lost[:_MAX_REASONS]))
                advice = f"`init` drops no measurements unasked. To do without, add {options}"
                raise StopError(self.opened.table.origin, error.stops, closing=advice) from None
        return build_dataset(self.source, self.opened, title)


def _measurements_lost(stop: Finding) -> list[str]:
    """The columns that its fix would drop only because their numbers cannot be read."""
    names = stop.fix.get("drop") if stop.code == UNREADABLE else None
    return [x for x in names if not names_an_id(x)] if isinstance(names, tuple) else []


def _still_needed(findings: list[Finding]) -> list[Finding]:
    """Without guesses that a later one replaced, or about a column that has since got a role."""
    # A key with one value, such as `group`, keeps its last guess. Lists of columns add up.
    fixes = [item for finding in findings for item in finding.fix.items()]
    last = dict(fixes)
    group = last.get("group")
    roles = [group.column if isinstance(group, GroupPattern) else group, last.get("id")]
    roles += dates.values() if isinstance(dates := last.get("time"), dict) else ()
    dropped = [name for key, x in fixes if key == "drop" and isinstance(x, tuple) for name in x]

    def is_needed(key: str, value: object) -> bool:
        if not isinstance(value, tuple | dict):
            return value == last[key]
        unused = {"exclude": [], "drop": roles}.get(key, roles + dropped)
        return any(name not in unused for name in value)

    return [x for x in findings if any(is_needed(*item) for item in x.fix.items())]


def write_starter(source: Source, out: Path) -> Dataset:
    """`source` holds what the user said; the rest is guessed."""
    if out.exists():
        raise MedbenchError(f"{out} exists already. Choose another --out.")
    if source.has_follow_up != (source.horizon is not None and source.horizon > 0):
        raise MedbenchError("--time and a --horizon above 0 go together.")
    draft = _Draft(source)
    try:
        dataset = draft.load(out.stem)
    except DataError as error:
        guesses = [f"  {_reason(finding)}." for finding in draft.accepted[:_MAX_REASONS]]
        if not guesses:
            raise
        raise DataError("\n".join([str(error), "This was after guessing:", *guesses])) from None
    lines = [
        f"# {' '.join(dataset.overview().split())}",
        "# `medbench check` shows the audit and the plan, and `medbench run` runs it.",
        "dataset:",
        *(f"  {line}" for line in _dataset_lines(draft, dataset, out.parent)),
        *(f"  {line}" for line in ([] if source.features else predictor_lines(dataset))),
        *method_lines(dataset),
        "# intervals: nested  # the choice for a paper: narrower, from 150 more fits a model",
    ]
    out.parent.mkdir(parents=True, exist_ok=True)
    with out.open("x", encoding="utf-8") as stream:
        stream.write("".join(escaped(line) + "\n" for line in lines))
    return dataset


def _reason(finding: Finding) -> str:
    return (finding.cause or finding.message).removeprefix("Column ").removesuffix(".")


def _dataset_lines(draft: _Draft, dataset: Dataset, folder: Path) -> list[str]:
    source = draft.source
    values = {
        key: value
        for key, option in options_of(Source).items()
        if (value := getattr(source, key)) not in (option.default, {})
    }
    if source.drop:
        table = draft.opened.table
        values["drop"] = sorted(source.drop, key=lambda name: table.index(name) or 0)
    values["path"] = path_from(folder, values["path"])
    if labels := values.get("labels"):
        own_id = {"id": labels.id} if labels.id else {}
        values["labels"] = {"path": path_from(folder, labels.path), **own_id}
    lines = []
    why = {key: [_reason(x) for x in draft.accepted if key in x.fix] for key in values}
    for key in sorted(values, key=lambda key: bool(why[key])):
        line, reasons = spec_line(key, values[key]), why[key]
        if reasons and "time" in values and key in _WITH_TIME:
            reasons = [_WITH_TIME[key]]
        if len(reasons) > _MAX_REASONS:
            reasons = [*reasons[:_MAX_REASONS], f"and {len(reasons) - _MAX_REASONS:,} more"]
        lines.append(f"{line}  {CHECK} {'; '.join(reasons)}" if reasons else line)
    # A caveat's reading is only offered: the data as they stand may be right.
    for finding in dataset.findings:
        for key in finding.fix if finding.level == "caveat" else ():
            offer = spec_line(key, getattr(with_fix(source, finding.fix), key))
            instead = ", in place of the line above" if key in values else ""
            lines.append(f"# {offer}  {CHECK} {_reason(finding)}. If not, use this{instead}")
    return lines
