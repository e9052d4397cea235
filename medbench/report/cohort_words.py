"""A cohort in a reader's words: its names, its patients and its models."""

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.analysis.subgroups import SITE, Breakdown, Level
from medbench.core.follow_up import FollowUp
from medbench.core.glossary import Glossary, is_yes_or_no
from medbench.report.wording import as_noun, counted, in_words


def glossary(cohort: CohortResult) -> Glossary:
    people = cohort.record.participants
    return people.glossary if people else Glossary()


def class_names(cohort: CohortResult) -> tuple[str, ...]:
    return glossary(cohort).classes(cohort.outcome.classes)


def level_name(cohort: CohortResult, part: Breakdown, level: Level) -> str:
    """A subgroup's name. Levels such as 0 and 1 are no and yes, unless the spec names them."""
    name = glossary(cohort).level(part.variable, level.name)
    # Brackets mark medbench's own levels, such as that of the missing values.
    values = tuple(x.name for x in part.levels if not x.name.startswith("("))
    if part.variable != SITE and is_yes_or_no(values) and name in values:
        return ("no", "yes")[values.index(name)]
    return name


def outcome_name(cohort: CohortResult) -> str:
    """What is predicted: the positive class and its horizon or, with no such class, the label."""
    words, positive = glossary(cohort), cohort.outcome.positive
    if positive is None:
        return words.name(words.outcome) or "the class"
    return class_names(cohort)[positive].removesuffix(": yes") + cohort.by_when


def time_unit(outcome: FollowUp) -> str:
    """The unit of follow-up after a space, as in " days", or nothing where it is unknown."""
    return outcome.by_when.partition(f"{outcome.horizon:,g}")[2]


def row_noun(cohort: CohortResult) -> str:
    """What one row of the data is."""
    if cohort.data.images:
        return "image"
    return "patient" if cohort.rows.group_codes is None else "row"


def grouped_row_noun(cohort: CohortResult) -> str:
    """What a row is where a patient may have several, and otherwise nothing."""
    return "" if cohort.rows.group_codes is None else row_noun(cohort)


def scheme_name(cohort: CohortResult) -> str:
    if cohort.is_validation:
        return "the validation cohort"
    if cohort.record.evaluation_only:
        return "the whole cohort"
    if cohort.is_external:
        return "the test set"
    if cohort.cv.scheme == "holdout":
        return "hold-out testing"
    return "cross-validation" + (" by site" if cohort.design.scheme == "sites" else "")


def setting(cohort: CohortResult) -> str:
    """Ends a caption so that it stands alone: "in cross-validation (412 patients; outcome: …)"."""
    size = counted(cohort.design.n_patients, "patient")
    where = size if cohort.is_whole_study else f"{cohort.record.dataset}, {size}"
    return f"in {scheme_name(cohort)} ({where}; outcome: {outcome_name(cohort)})"


def named(*cells: CellResult) -> str:
    """The labels of one or more models, for a sentence."""
    return in_words([as_noun(cell.label) for cell in cells])


def subject(cells: list[CellResult], singular: str, plural: str) -> str:
    """Models' labels with the verb that agrees, as in "knn and svm are"."""
    return f"{named(*cells)} {singular if len(cells) == 1 else plural}"


def model_name(cohort: CohortResult, cell: CellResult) -> str:
    """A model's label for a caption, which needs none where there is no other model."""
    return named(cell) if len(cohort.cells) > 1 else "the model"
