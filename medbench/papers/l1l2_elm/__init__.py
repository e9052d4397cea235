"""HOG features and the L1/L2 ELM on lung nodules."""

from medbench.papers.l1l2_elm import claims, figures, tables
from medbench.papers.lab import Quick
from medbench.papers.paper import Paper

PAPER = Paper(
    key="l1l2_elm",
    citation="Liang Shufen, Fu Yingying, Qin Chuanbo and Chen Chen, on a regularised extreme"
    " learning machine for classifying benign and malignant lung nodules (in Chinese).",
    items={
        "figure2": figures.figure2,
        "figure3": figures.figure3,
        "table1": tables.table1,
        "table2": tables.table2,
        "table3": tables.table3,
        "figure4": figures.figure4,
        "table4": tables.table4,
    },
    main_item="table4",
    summary=tables.summary,
    quick=Quick(repeats=2, sample=200, at_most={"hidden": 500}),
    main_figure="figure3",
    stand_in_claims=claims.CLAIMS,
)
