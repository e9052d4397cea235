"""One HTML file that gives a saved model's risk, with nothing but a browser."""

import json
from typing import Any

import numpy as np
from pydantic_core import to_json

from medbench.core.errors import MedbenchError
from medbench.core.findings import Finding
from medbench.core.options import Options
from medbench.core.privacy import MIN_PATIENTS
from medbench.core.protocols import HasTerms, IsAdditive, IsLinear
from medbench.data.checks.expected import Expected
from medbench.explaining.additive import GAP, Additive, Curved, Linear, Stated, additive_form
from medbench.explaining.predictors import Predictor, number
from medbench.report.renderers.html import templates
from medbench.storage.saved_model import SavedModel

MAX_FIELDS = 500


def calculator(saved: SavedModel) -> tuple[str, list[Finding]]:
    additive = _exportable(saved)
    # The same limits as `predict` has.
    needed = np.union1d(saved.needed, additive.features)
    expected = Expected.of(saved.training, needed, any_scale=False)
    places = zip(additive.predictors, needed.searchsorted(additive.features), strict=True)
    fields = [_field(additive, predictor, expected, at) for predictor, at in places]
    findings = [
        Finding(
            "rare_levels",
            f"The form leaves out the levels of '{x['column']}' that under {MIN_PATIENTS} training"
            " patients held. Fit again, without `prepare: plain`, to pool them into one choice.",
        )
        for x in fields
        if x["lacks_rare"]
    ]
    environment = templates("medbench.explaining")
    environment.policies["json.dumps_kwargs"] = {"allow_nan": False, "separators": (",", ":")}
    payload = _payload(additive, fields) | {"mostEmpty": expected.most_empty}
    model = json.loads(to_json(payload, inf_nan_mode="null", fallback=lambda x: x.tolist()))
    template = environment.get_template("calculator.html")
    page = template.render(about=additive.about, fields=fields, model=model)
    return page, [*findings, *saved.caveats]


def _exportable(saved: SavedModel) -> Additive:
    about, instead = saved.provenance, "or hand over the model's file for `medbench predict`"
    if not isinstance(saved.pipeline.model, IsLinear | IsAdditive | HasTerms):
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


def _field(additive: Additive, predictor: Predictor, expected: Expected, at: int) -> dict[str, Any]:
    """The form's field for a predictor, which is at `at` among the columns of `expected`."""
    saved, source = additive.saved, predictor.source
    low, high = saved.training.low[source], saved.training.high[source]
    # A code is typed as it is, unless the spec has named it.
    names = {x: saved.glossary.level(predictor.column, number(x)) for x in predictor.few_values}
    choices: dict[Any, str] | None = None
    hint, lacks_rare = "", False
    if predictor.is_category:
        choices, lacks_rare = additive.choices(predictor)
    elif any(name != number(value) for value, name in names.items()):
        choices = names
    elif names:
        hint = f"{', '.join(names.values())} {predictor.unit}".strip()
    elif not (saved.training.is_blank or np.isnan(low)):
        hint = f"{number(low)} to {predictor.text(high)}"
    return {
        **{name: getattr(predictor, name) for name in ("column", "name", "label", "unit")},
        "assumed": _assumed(additive, predictor),
        # A model that was saved without a summary may have had some.
        "had_gaps": predictor.gap_share != 0,
        "choices": choices,
        "lacks_rare": lacks_rare,
        "hint": hint,
        "values": predictor.few_values,
        "usual": {name: x[at] for name, x in expected.usual._asdict().items()},
        "far": {name: x[at] for name, x in expected.far._asdict().items()},
    }


def _assumed(additive: Additive, predictor: Predictor) -> str:
    """What an empty field means."""
    fill, counts = additive.fill(predictor.source), (predictor.source, GAP) in additive.flags
    if np.isnan(fill):
        return "the effect that a missing value had in training" if counts else "an average effect"
    return predictor.text(fill, 4) + (", with the effect of its being missing" if counts else "")


def _payload(additive: Additive, fields: list[dict[str, Any]]) -> Options:
    """The model, as the page's script reads it."""
    about, pipeline = additive.about, additive.saved.pipeline
    position = {source: at for at, source in enumerate(additive.features.tolist())}
    used = [at for at, x in enumerate(additive.derivations) if x.source in position]
    table, columns = additive.values_at_levels, []
    for at in used:
        derivation = additive.derivations[at]
        field = position[derivation.source]
        column: Options = {"field": field, "atGap": table[-1, at]}
        if additive.predictors[field].is_category:
            column["byLevel"] = {code: table[code, at] for code in fields[field]["choices"]}
        else:
            column |= {"marksGap": derivation.kind == "missing", "steps": derivation.operations}
        columns.append(column)
    by_feature, rest = np.hsplit(additive.background_parts.mean(axis=0), [len(fields)])
    return {
        "fields": fields,
        "columns": columns,
        "linear": _linear(additive, used) if isinstance(additive, Linear) else None,
        "auto": additive.tables if isinstance(additive, Curved) else None,
        "stated": _stated(additive, position) if isinstance(additive, Stated) else None,
        "interacts": additive.interacts,
        "classes": about.classes,
        "shownClasses": about.shown_classes,
        "positive": about.positive,
        "calibrator": pipeline.calibrator,
        "balance": pipeline.balance,
        # JSON has no infinity, and a risk lies between 0 and 1.
        "cut": None if pipeline.cut is None else np.clip(pipeline.cut[1], 0, 2),
        "cutOff": about.cut_off(),
        "contrast": additive.contrast,
        "targets": additive.targets,
        "hazard": about.is_hazard,
        "byWhen": about.by_when,
        "centre": {"by_feature": by_feature, "interactions": rest.sum(axis=1)},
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


def _stated(stated: Stated, position: dict[int, int]) -> Options:
    """The positive class's terms, before calibration. One of a single column has that field."""
    terms = zip(stated.terms.coefficients, stated.terms.trees, stated.owners, strict=True)
    return {"intercept": stated.terms.intercept, "terms": list(terms), "fields": position}
