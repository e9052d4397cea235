# Figure 3: the boxes on flame. It is drawn from the fit on all rows, so one split is enough.
name: mss_fmm_figure3
dataset: flame
model:
  - {name: mss_fmm, as: MSS-FMM, theta: 0.015, gamma: 10, beta: 0.99, scale: decimal}
  - {name: mss_fmm, as: MSS-FMM (pruned), theta: 0.015, gamma: 10, beta: 0.99, scale: decimal,
     prune: ga}
cv: {scheme: holdout, labelled: [0.1, 0.5, 0.9]}
metric: accuracy
prepare: plain
