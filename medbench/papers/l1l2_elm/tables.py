"""Tables 1 to 4."""

from medbench.papers.l1l2_elm.claims import BEATS_SVM, CLAIMS
from medbench.papers.l1l2_elm.shared_runs import PRINTED, PROPOSED, STAND_IN, cohort, methods
from medbench.papers.lab import Lab
from medbench.papers.main_table import having, main_table
from medbench.papers.paper import Headline, PaperTable, Summary
from medbench.papers.reproduced_values import Value, in_percent, mean_and_sd

_AREA = "The last method is ours: logistic regression on the nodule's area alone."


def _rates(lab: Lab, *metrics: str) -> list[Value]:
    (area,) = cohort(lab, "area").cells
    values = []
    for name, cell in (methods(lab) | {"area alone": area}).items():
        for metric in metrics:
            quoted = (name, metric) == (PROPOSED, "accuracy")
            values.append(
                Value(
                    {"method": name, "measure": f"{metric} (%)"},
                    *in_percent(cell.estimate(metric)),
                    printed=PRINTED["accuracy"] if quoted else None if cell is area else "lost",
                    stand_in=True,
                )
            )
    return values


def table1(lab: Lab) -> PaperTable:
    caption = f"Table 1. {STAND_IN} Accuracy on HOG features, in ten folds by patient. {_AREA}"
    return PaperTable(caption, _rates(lab, "accuracy"))


def table2(lab: Lab) -> PaperTable:
    values = []
    for name, cell in methods(lab).items():
        measures = {
            "support vectors" if name == "SVM" else "nodes kept": "model_size",
            "training time (s)": "fit_seconds",
            "test time (s)": "predict_seconds",
        }
        values += [
            Value(
                {"method": name, "measure": measure},
                *mean_and_sd(cell.per_split(figure)),
                printed="lost",
                stand_in=True,
            )
            for measure, figure in measures.items()
        ]
    caption = (
        f"Table 2. {STAND_IN} Model size and times, as means of the folds. {PROPOSED}'s training"
        " includes its search for a penalty; HOG is not counted."
    )
    return PaperTable(caption, values)


def table3(lab: Lab) -> PaperTable:
    values = [
        Value(
            {"method": name, "trial": str(run), "measure": "test time (s)"},
            seconds,
            printed="lost",
            stand_in=True,
        )
        for name, cell in methods(lab, "runs").items()
        for run, seconds in enumerate(cell.per_split("predict_seconds"), start=1)
    ]
    caption = f"Table 3. {STAND_IN} Test time in five runs, each on its own 70/30 split by patient."
    return PaperTable(caption, values)


def table4(lab: Lab) -> PaperTable:
    caption = f"Table 4. {STAND_IN} Ten folds by patient; malignant is positive. {_AREA}"
    return PaperTable(caption, _rates(lab, "sensitivity", "specificity", "accuracy"))


def summary(lab: Lab, values: list[Value]) -> Summary:
    ours = {x.keys["method"]: x.ours for x in having(values, measure="accuracy (%)")}
    headline = Headline(
        BEATS_SVM,
        f"{PRINTED['accuracy']}%, nearly 3 points ahead",
        f"{ours[PROPOSED]:.1f}% against {ours['SVM']:.1f}%",
        f"{CLAIMS[BEATS_SVM](lab).status}, on stand-in data",
    )
    caption = f"Table 4. {STAND_IN} {_AREA}"
    return Summary(main_table(caption, values, ("method",), ("measure",)), headline)
