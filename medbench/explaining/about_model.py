"""A saved model in words: its origin, its classes and its cut-off."""

import numpy as np

from medbench.core.protocols import ReadsColumns
from medbench.engine.cut_off import risk_cut_off
from medbench.records.run import cell_name
from medbench.storage.saved_model import SavedModel


def model_name(saved: SavedModel) -> str:
    return cell_name(saved.provenance.reducer, saved.provenance.model)


def origin_text(saved: SavedModel) -> str:
    about = saved.provenance
    updated = f", and recalibrated on {saved.recalibrated_on}" if saved.recalibrated_on else ""
    model, made = saved.pipeline.model, "trained on"
    if isinstance(model, ReadsColumns):
        made = "updated on" if model.n_estimated else "as published, with the usual values of"
    text = f"{model_name(saved)}, {made} {about.n_rows:,} rows of {about.dataset}{updated}."
    if saved.development.case_control and not saved.recalibrated_on:
        share = f"{100 * saved.development.case_control[0]:.3g}%"
        text += f" Those were cases and controls, and the risks are for a prevalence of {share}."
    if (follow_up := saved.development.follow_up) is not None:
        text += f" It predicts '{saved.glossary.classes(saved.classes)[1]}' {follow_up.by_when}."
        if follow_up.competing and saved.pipeline.model.models_hazard:
            text += " With competing events, it is a model in the form of Fine and Gray."
    if rule := saved.aggregate:
        text += (
            f" Figures here are for one row. `predict` takes the {rule} of a patient's rows, and"
            " has a calibration and cut-off of its own for that."
        )
    return text


def by_when(saved: SavedModel) -> str:
    """Words to put after a risk, such as " by 365 days". Without follow-up there are none."""
    follow_up = saved.development.follow_up
    return "" if follow_up is None else f" {follow_up.by_when}"


def sum_name(saved: SavedModel) -> str:
    """What an additive model's sum is."""
    return "log hazard" if saved.pipeline.model.models_hazard else "log odds"


def ratio_name(saved: SavedModel) -> str:
    """What the exponential of a coefficient is."""
    follow_up = saved.development.follow_up
    if follow_up is None or not saved.pipeline.model.models_hazard:
        return "Odds ratio"
    return "Subdistribution hazard ratio" if follow_up.competing else "Hazard ratio"


def class_names(saved: SavedModel) -> list[str]:
    """The classes' names, in the model's order."""
    return [saved.classes[code] for code in saved.pipeline.numbering.dataset_codes]


def shown_classes(saved: SavedModel) -> list[str]:
    """The classes as a reader knows them, in the model's order."""
    names = saved.glossary.classes(saved.classes)
    return [names[code] for code in saved.pipeline.numbering.dataset_codes]


def outcome_title(saved: SavedModel) -> str:
    """Such as "Risk of 'Cirrhosis' by 365 days"."""
    if len(saved.classes) == 2:
        return f"Risk of '{shown_classes(saved)[positive_code(saved)]}'{by_when(saved)}"
    name = saved.glossary.name(saved.development.label or saved.provenance.dataset)
    return f"{name}: the risk of each class"


def positive_code(saved: SavedModel) -> int:
    """The model's code for the positive class or, without one, for the dataset's last."""
    if saved.pipeline.cut is not None:
        return saved.pipeline.cut[0]
    stored = saved.training.positive
    return class_names(saved).index(saved.classes[-1 if stored is None else stored])


def cut_off(saved: SavedModel) -> float | None:
    """The risk from which the positive class is called, if the decision rests on one."""
    pipeline = saved.pipeline
    if not pipeline.gives_probabilities:
        return None
    if len(saved.classes) > 2 and pipeline.cut is None:
        return None
    return risk_cut_off(pipeline.decision, positive_code(saved))


def decision_text(saved: SavedModel) -> str:
    pipeline, name = saved.pipeline, shown_classes(saved)[positive_code(saved)]
    if (cut := cut_off(saved)) is not None:
        risk = f"{100 * np.clip(cut, 0, 1):.3g}%{by_when(saved)}"
        return f"A patient is called '{name}' from a risk of {risk}."
    if pipeline.cut is not None:
        return f"A patient is called '{name}' from a score of {pipeline.cut[1]:.4g}."
    if pipeline.balance is None:
        return "The class with the highest score is called."
    if pipeline.gives_probabilities:
        return "The class whose risk most exceeds its share of the training rows is called."
    return "The class with the highest score is called, after a shift that serves all alike."
