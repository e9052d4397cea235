"""One HTML file that gives a saved model's risk, with nothing but a browser."""

import json
from dataclasses import asdict

import numpy as np
from pydantic_core import to_json

from medbench.core.errors import MedbenchError
from medbench.core.findings import Finding
from medbench.core.options import Options
from medbench.core.privacy import MIN_PATIENTS
from medbench.core.protocols import HasTerms, IsAdditive, IsLinear
from medbench.data.checks.expected import Expected
from medbench.engine.needed_columns import needed_by
from medbench.explaining.about_model import (
    by_when,
    cut_off,
    decision_text,
    origin_text,
    outcome_title,
    positive_code,
    shown_classes,
    sum_name,
)
from medbench.explaining.additive import Additive, Curved, Linear, Stated, additive_form
from medbench.explaining.background import background_text
from medbench.explaining.fields import Field, form_field
from medbench.report.renderers.html import templates
from medbench.storage.saved_model import SavedModel

MAX_FIELDS = 500


def calculator(saved: SavedModel) -> tuple[str, list[Finding]]:
    additive, needed = _exportable(saved), needed_by(saved.pipeline, saved.columns)[0]
    # The same limits as `predict` has.
    needed = np.union1d(needed, additive.features)
    expected = Expected.of(saved.training, needed, any_scale=False)
    fields = [
        form_field(additive, source, expected, int(np.searchsorted(needed, source)))
        for source in additive.features.tolist()
    ]
    findings = [
        Finding(
            "rare_levels",
            f"The form leaves out the levels of '{x.column}' that under {MIN_PATIENTS} training"
            " patients held. Fit again, without `prepare: plain`, to pool them into one choice.",
        )
        for x in fields
        if x.lacks_rare
    ]
    environment = templates("medbench.explaining")
    environment.policies["json.dumps_kwargs"] = {"allow_nan": False, "separators": (",", ":")}
    payload = _payload(additive, fields) | {"mostEmpty": expected.most_empty}
    model = to_json(payload, inf_nan_mode="null", fallback=lambda x: x.tolist())
    page = environment.get_template("calculator.html").render(
        title=outcome_title(saved),
        origin=origin_text(saved),
        decision=decision_text(saved),
        background=background_text(saved),
        sum_name=sum_name(saved),
        fields=fields,
        model=json.loads(model),
    )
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


def _payload(additive: Additive, fields: list[Field]) -> Options:
    saved, pipeline = additive.saved, additive.saved.pipeline
    position = {source: at for at, source in enumerate(additive.features.tolist())}
    used = [at for at, x in enumerate(additive.derivations) if x.source in position]
    table, columns = additive.values_at_levels(), []
    for at in used:
        derivation = additive.derivations[at]
        column: Options = {"field": position[derivation.source], "atGap": table[-1, at]}
        if derivation.source in saved.columns.levels:
            codes = map(int, fields[position[derivation.source]].choices or ())
            column["byLevel"] = {code: table[code, at] for code in codes}
        else:
            column |= {"marksGap": derivation.kind == "missing", "steps": derivation.operations}
        columns.append(column)
    calibrator, balance, cut = pipeline.calibrator, pipeline.balance, pipeline.cut
    return {
        "fields": fields,
        "columns": columns,
        "linear": _linear(additive, used) if isinstance(additive, Linear) else None,
        "auto": additive.model.calculator_tables() if isinstance(additive, Curved) else None,
        "stated": _stated(additive, position) if isinstance(additive, Stated) else None,
        "interacts": additive.interacts,
        "classes": additive.classes,
        "shownClasses": shown_classes(saved),
        "positive": positive_code(saved),
        "calibrator": asdict(calibrator) if calibrator else None,
        "balance": asdict(balance) if balance else None,
        # JSON has no infinity, and a risk lies between 0 and 1.
        "cut": None if cut is None else np.clip(cut[1], 0, 2),
        "cutOff": cut_off(saved),
        "contrast": additive.contrast,
        "targets": additive.targets,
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


def _stated(stated: Stated, position: dict[int, int]) -> Options:
    """The positive class's terms, before calibration. One of a single column has that field."""
    terms = stated.terms
    owners = [position[read[0]] if len(read) == 1 else None for read in stated.columns_read]
    return {
        "intercept": terms.intercept,
        "terms": list(zip(terms.coefficients, terms.trees, owners, strict=True)),
        "fields": position,
    }
