"""Figures 3 and 7 and Table 5: nloss, and NL-DQN against the other classifiers."""

import numpy as np

from medbench.models.dqn.losses import Loss, loss_values
from medbench.papers.claim_tests import ClaimResult, all_of
from medbench.papers.lab import Lab
from medbench.papers.nl_dqn.contest import ACCURACY, Contest
from medbench.papers.nl_dqn.data import PRINTED, STAND_IN_CAVEAT
from medbench.papers.paper import PaperFigure, PaperTable
from medbench.papers.reproduced_values import Value, in_percent
from medbench.report.figures.style import COLOURS, DASHES, GREY, panels

DQNS = ("DQN (MSE)", "DQN (MAE)")


def _contests(lab: Lab, spec: str) -> dict[str, Contest]:
    return {
        name: Contest(
            cohort, {result.cell.model.label: result for result in cohort.cells}, "NL-DQN"
        )
        for name, cohort in lab.run(spec).items()
    }


def figure3(lab: Lab) -> PaperFigure:
    t = np.linspace(-5, 5, 401)
    figure, (axes,) = panels(width=3.6)
    names: dict[Loss, str] = {"nloss": "nloss, n = 0.5", "huber": "Huber"}
    for (loss, name), dashes in zip(names.items(), DASHES, strict=False):
        axes.plot(t, loss_values(loss, t, n=0.5), dashes, label=name)
    axes.set(xlabel="Error t", ylabel="Loss", xticks=range(-5, 6, 2))
    axes.legend(loc="upper center")
    axes.grid()
    caption = (
        "Figure 3. nloss at n = 0.5, beside Huber's loss. The paper's formula for |t| > 1 is lost,"
        " and this is a reading of its description."
    )
    return PaperFigure(caption, figure)


def table5(lab: Lab) -> PaperTable:
    values: list[Value] = []
    for name, contest in _contests(lab, "table5").items():
        values += contest.values({"data": name}, ACCURACY, PRINTED["table5"].get(name, {}))
    return PaperTable("Table 5. Accuracy after FS-FE, on 15 splits of 60/20/20.", values)


def figure7(lab: Lab) -> PaperFigure:
    contests, values = _contests(lab, "figure7"), list[Value]()
    figure, axes = panels(len(contests), left=0.95, height=2.0)
    for panel, (name, contest) in zip(axes, contests.items(), strict=True):
        values += contest.values({"data": name}, ACCURACY, PRINTED["figure7"])
        for index, cell in enumerate(contest.cells.values()):
            value, _, low, high = in_percent(cell.estimate("accuracy"))
            panel.plot([low, high], [index, index], color=GREY)
            panel.plot(value, index, "o", color=COLOURS[0])
        panel.set_yticks(range(len(contest.cells)), list(contest.cells))
        panel.invert_yaxis()
        panel.set(title=f"{name} (stand-in)", xlabel="Accuracy (%)")
        panel.grid(axis="x")
    caption = "Figure 7. Accuracy after FS-FE, on 15 splits of 60/20/20, with 95% intervals."
    return PaperFigure(f"{caption} {STAND_IN_CAVEAT}", figure, values)


def leads_on_uci(lab: Lab) -> ClaimResult:
    return all_of(
        contest.own_method_leads(*DQNS if name == "wdbc" else ())
        for name, contest in _contests(lab, "table5").items()
    )


def leads_on_stroke(lab: Lab) -> ClaimResult:
    return all_of(contest.own_method_leads() for contest in _contests(lab, "figure7").values())
