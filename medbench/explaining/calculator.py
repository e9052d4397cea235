"""One HTML file that gives a saved model's risk, with nothing but a browser."""

import json
from dataclasses import asdict, dataclass, field

import numpy as np
from pydantic_core import to_json

from medbench.core.errors import MedbenchError
from medbench.core.findings import Finding
from medbench.core.options import Options
from medbench.core.privacy import MIN_PATIENTS
from medbench.core.protocols import IsAdditive, IsLinear
from medbench.explaining.about_model import (
    by_when,
    cut_off,
    decision_text,
    origin_text,
    positive_code,
    sum_name,
)
from medbench.explaining.additive import Additive, Curved, Linear, additive_form
from medbench.explaining.background import background_text
from medbench.report.renderers.html import templates
from medbench.storage.saved_model import SavedModel

MAX_FIELDS = 500
_RARE = f"a level of under {MIN_PATIENTS} training patients"


@dataclass
class Field:
    """A predictor on the form."""

    name: str
    # A category's choices, by their codes.
    levels: dict[int, str] | None = None
    # A number's range in training, and its values if it has only a few.
    low: float | None = None
    high: float | None = None
    values: list[float] = field(default_factory=list)
    had_gaps: bool = True
    # Its rare levels each have an effect, so that no one choice can stand for them.
    lacks_rare: bool = False

    @property
    def hint(self) -> str:
        if self.values:
            return ", ".join(f"{value:.12g}" for value in self.values)
        return "" if self.low is None else f"{self.low:.12g} to {self.high:.12g}"


def calculator(saved: SavedModel) -> tuple[str, list[Finding]]:
    additive = _exportable(saved)
    fields = [_field(additive, source) for source in additive.features.tolist()]
    findings = [
        Finding(
            "rare_levels",
            f"The form leaves out the levels of '{x.name}' that under {MIN_PATIENTS} training"
            " patients held. Fit again, without `prepare: plain`, to pool them into one choice.",
        )
        for x in fields
        if x.lacks_rare
    ]
    environment = templates("medbench.explaining")
    environment.policies["json.dumps_kwargs"] = {"allow_nan": False, "separators": (",", ":")}
    model = to_json(_payload(additive, fields), inf_nan_mode="null", fallback=lambda x: x.tolist())
    page = environment.get_template("calculator.html").render(
        title=_title(additive),
        origin=origin_text(saved),
        decision=decision_text(saved),
        background=background_text(saved),
        sum_name=sum_name(saved),
        fields=fields,
        model=json.loads(model),
    )
    return page, [*findings, *saved.caveats]


def _title(additive: Additive) -> str:
    saved = additive.saved
    what = f"'{additive.target_names[0]}'" if len(saved.classes) == 2 else "each class"
    return f"{saved.development.label or saved.provenance.dataset}: risk of {what}{by_when(saved)}"


def _exportable(saved: SavedModel) -> Additive:
    about, instead = saved.provenance, "or hand over the model's file for `medbench predict`"
    if not isinstance(saved.pipeline.model, IsLinear | IsAdditive):
        kept = saved.pipeline.model.rows_kept
        why = f"keeps patients' rows ({kept}), so it gets" if kept else "has"
        raise MedbenchError(
            f"`{about.model.step.name}` {why} no calculator. Fit `logistic`, `cox`, `lasso` or"
            " `auto`, which hold no patient's row, or run `medbench predict` where the data are."
        )
    if saved.columns.image_shape is not None:
        raise MedbenchError(f"A form cannot take an image. Fit a model on a table, {instead}.")
    if len(saved.pipeline.model.present_) < len(saved.classes):
        raise MedbenchError("Training lacked one of the classes, so its risk cannot be given.")
    if (additive := additive_form(saved)) is None or additive.reads_whole_row:
        raise MedbenchError(
            f"`{about.reducer.label}` mixes the columns of a row, which the calculator cannot do."
            f" Fit without it (`log2` and the selectors are fine), {instead}."
        )
    if len(additive.features) > MAX_FIELDS:
        raise MedbenchError(
            f"This model reads {len(additive.features):,} columns, and a form takes at most"
            f" {MAX_FIELDS}. Fit `lasso`, or put a selector such as `anova` first."
        )
    return additive


def _field(additive: Additive, source: int) -> Field:
    columns, summary = additive.saved.columns, additive.saved.training
    name, levels = str(columns.names[source]), columns.levels.get(source)
    if summary.is_blank:
        return Field(name, None if levels is None else dict(enumerate(levels)))
    common, had_gaps = summary.levels.get(source), bool(summary.gap_shares[source])
    values = [] if common is None else common.values.tolist()
    if levels is None:
        low, high = (
            None if np.isnan(x) else float(f"{x:.12g}")
            for x in (summary.low[source], summary.high[source])
        )
        covers = common is not None and bool(np.isclose(common.shares.sum(), 1))
        return Field(name, None, low, high, values if covers else [], had_gaps)
    seen = {code for x in additive.derivations if x.source == source for code in x.seen}
    rare = [code for code in sorted(seen or range(len(levels))) if code not in values]
    choices = {code: levels[code] for code in map(int, values)}
    with_effects = sorted(additive.levels_with_effects(source).intersection(rare))
    # The rare levels are pooled, or have no effect. So one stands for all, and none is named.
    if rare and len(with_effects) < 2:
        choices[(with_effects or rare)[0]] = _RARE
    return Field(name, choices, had_gaps=had_gaps, lacks_rare=len(with_effects) > 1)


def _payload(additive: Additive, fields: list[Field]) -> Options:
    saved, pipeline = additive.saved, additive.saved.pipeline
    position = {source: at for at, source in enumerate(additive.features.tolist())}
    used = [at for at, x in enumerate(additive.derivations) if x.source in position]
    table, columns = additive.values_at_levels(), []
    for at in used:
        derivation = additive.derivations[at]
        column: Options = {"field": position[derivation.source], "atGap": table[-1, at]}
        if (levels := fields[position[derivation.source]].levels) is not None:
            column["byLevel"] = {code: table[code, at] for code in levels}
        else:
            column |= {"marksGap": derivation.kind == "missing", "steps": derivation.operations}
        columns.append(column)
    calibrator, balance, cut = pipeline.calibrator, pipeline.balance, pipeline.cut
    return {
        "fields": [
            {
                "name": x.name,
                "low": x.low,
                "high": x.high,
                "values": x.values,
                "hadGaps": x.had_gaps,
            }
            for x in fields
        ],
        "columns": columns,
        "linear": _linear(additive, used) if isinstance(additive, Linear) else None,
        "auto": additive.model.calculator_tables() if isinstance(additive, Curved) else None,
        "classes": additive.classes,
        "positive": positive_code(saved),
        "calibrator": asdict(calibrator) if calibrator else None,
        "balance": asdict(balance) if balance else None,
        # JSON has no infinity, and a risk lies between 0 and 1.
        "cut": None if cut is None else np.clip(cut[1], 0, 2),
        "cutOff": cut_off(saved),
        "contrast": additive.contrast,
        "targets": additive.targets,
        "against": additive.against(),
        "hazard": pipeline.model.models_hazard,
        "byWhen": by_when(saved),
        "centre": additive.centre._asdict(),
    }


def _linear(linear: Linear, used: list[int]) -> Options:
    """Each class's log odds against the first, before calibration."""
    equation, width = linear.equation, len(linear.derivations)
    weights = np.vstack([np.zeros(equation.coefficients.shape[1]), equation.coefficients])
    splines = []
    for spline in equation.splines:
        bends = weights[:, width : (width := width + len(spline.knots) - 2)]
        if spline.column in used:
            splines.append(
                {"column": used.index(spline.column), "knots": spline.knots, "weights": bends}
            )
    return {"intercept": weights[:, -1], "weights": weights[:, used], "splines": splines}
