"""A saved model in words: its origin, its classes and its cut-off."""

import numpy as np

from medbench.core.protocols import ReadsColumns
from medbench.engine.pipeline import risk_cut_off
from medbench.records.run import cell_name
from medbench.storage.saved_model import SavedModel


class About:
    def __init__(self, saved: SavedModel) -> None:
        pipeline, follow_up = saved.pipeline, saved.development.follow_up
        self.saved, self.name = saved, cell_name(saved.provenance.reducer, saved.provenance.model)
        # The classes in the model's order: as the file has them, and as a reader knows them.
        codes, shown = pipeline.numbering.dataset_codes, saved.glossary.classes(saved.classes)
        self.classes = [saved.classes[code] for code in codes]
        self.shown_classes = [shown[code] for code in codes]
        # The model's code for the positive class or, without one, for the dataset's last.
        stated = saved.classes[-1 if saved.training.positive is None else saved.training.positive]
        self.positive = self.classes.index(stated) if pipeline.cut is None else pipeline.cut[0]
        # Words to put after a risk, such as " by 365 days".
        self.by_when = "" if follow_up is None else f" {follow_up.by_when}"
        # What an additive model's sum is, and what the exponential of a coefficient is.
        self.is_hazard = pipeline.model.models_hazard
        self.sum_name, self.ratio_name = (
            "log hazard" if self.is_hazard else "log odds",
            "Odds ratio",
        )
        if follow_up is not None and self.is_hazard:
            self.ratio_name = (
                "Subdistribution hazard ratio" if follow_up.competing else "Hazard ratio"
            )
        # Whom a patient is compared with.
        self.background = "made-up patients like those of training"
        if saved.training.is_blank:
            self.background = "a patient with the training medians and commonest levels"

    def title(self) -> str:
        """Such as "Risk of 'Cirrhosis' by 365 days"."""
        saved = self.saved
        if len(self.classes) == 2:
            return f"Risk of '{self.shown_classes[self.positive]}'{self.by_when}"
        name = saved.glossary.name(saved.development.label or saved.provenance.dataset)
        return f"{name}: the risk of each class"

    def origin(self) -> str:
        saved, source = self.saved, self.saved.provenance
        updated = f", and recalibrated on {saved.recalibrated_on}" if saved.recalibrated_on else ""
        model, made = saved.pipeline.model, "trained on"
        if isinstance(model, ReadsColumns):
            made = "updated on" if model.n_estimated else "as published, with the usual values of"
        text = f"{self.name}, {made} {source.n_rows:,} rows of {source.dataset}{updated}."
        if saved.development.case_control and not saved.recalibrated_on:
            share = f"{100 * saved.development.case_control[0]:.3g}%"
            text += (
                f" Those were cases and controls, and the risks are for a prevalence of {share}."
            )
        if (follow_up := saved.development.follow_up) is not None:
            text += f" It predicts '{saved.glossary.classes(saved.classes)[1]}'{self.by_when}."
            if follow_up.competing and self.is_hazard:
                text += " With competing events, it is a model in the form of Fine and Gray."
        if rule := saved.aggregate:
            text += (
                f" Figures here are for one row. `predict` takes the {rule} of a patient's rows,"
                " and has a calibration and cut-off of its own for that."
            )
        return text

    def cut_off(self) -> float | None:
        """The risk from which the positive class is called, if the decision rests on one."""
        pipeline = self.saved.pipeline
        if not pipeline.gives_probabilities or (len(self.classes) > 2 and pipeline.cut is None):
            return None
        return risk_cut_off(pipeline.decision, self.positive)

    def decision(self) -> str:
        pipeline, name = self.saved.pipeline, self.shown_classes[self.positive]
        if (cut := self.cut_off()) is not None:
            risk = f"{100 * np.clip(cut, 0, 1):.3g}%{self.by_when}"
            return f"A patient is called '{name}' from a risk of {risk}."
        if pipeline.cut is not None:
            return f"A patient is called '{name}' from a score of {pipeline.cut[1]:.4g}."
        if pipeline.balance is None:
            return "The class with the highest score is called."
        if pipeline.gives_probabilities:
            return "The class whose risk most exceeds its share of the training rows is called."
        return "The class with the highest score is called, after a shift that serves all alike."
