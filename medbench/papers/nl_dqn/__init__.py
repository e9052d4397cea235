"""FS-FE feature reduction and the NL-DQN classifier, for stroke risk."""

from functools import partial

from medbench.papers.lab import Quick
from medbench.papers.nl_dqn import classifiers, data, reducers
from medbench.papers.nl_dqn.contest import ACCURACY, PRECISION, RECALL
from medbench.papers.paper import Paper

PAPER = Paper(
    key="nl_dqn",
    citation="Yuan Tiantian, Li Fenglian, Zhang Xueying, Hu Fengyun and Jia Wenhui, on stroke risk"
    " prediction with hybrid feature reduction (FS-FE) and deep reinforcement learning (NL-DQN).",
    items={
        "table1": data.table1,
        "table2": data.table2,
        "figure3": classifiers.figure3,
        "figure4": partial(reducers.by_classifier, 4, ACCURACY, inflation=True),
        "figure5": partial(reducers.by_classifier, 5, PRECISION),
        "figure6": partial(reducers.by_classifier, 6, RECALL),
        "table3": reducers.table3,
        "table4": reducers.table4,
        "table5": classifiers.table5,
        "figure7": classifiers.figure7,
    },
    main_item="figure5",
    summary=reducers.summary,
    quick=Quick(folds=2, sample=120, at_most={"updates": 50}),
    main_figure="figure5",
    inferred=(
        "The rivals have Weka's defaults, as the figures that the gains imply for them suggest.",
        "The paper's reducers may have seen the test rows, as its CFS figures suggest. That is"
        " shown beside reduction inside each fold, which is the one counted.",
        "The SVM after FS-FE may have had an RBF kernel. That is shown as a possible explanation,"
        " and is not counted.",
    ),
    claims={
        reducers.LEADS: reducers.leads_on_ionosphere,
        "NL-DQN leads on the four UCI sets, the DQNs on wdbc aside": classifiers.leads_on_uci,
    },
    stand_in_claims={
        "FS-FE leads under every classifier on stroke data": partial(
            reducers.fs_fe_leads, "stroke_reducers"
        ),
        "FS-FE is above 80% on stroke data": reducers.is_above_80,
        "NL-DQN leads on stroke data": classifiers.leads_on_stroke,
    },
)
