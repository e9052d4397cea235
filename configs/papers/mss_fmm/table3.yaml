# Table 3: thyroid, from 10% to 90% of the labels. θ is not stated. It is inferred: at 0.005,
# Table 2 prints the same 90.3 for 10% of the labels.
name: mss_fmm_table3
dataset: thyroid
model:
  - {name: gfmm, as: GFMM, theta: 0.005, gamma: 10, scale: decimal}
  - {name: gfmm, as: GFMM (unlabelled boxes kept), theta: 0.005, gamma: 10, scale: decimal,
     unlabelled_boxes: keep}
  - {name: rfmn, as: RFMN, theta: 0.005, gamma: 10, scale: decimal}
  - {name: rfmn, as: RFMN (unlabelled boxes kept), theta: 0.005, gamma: 10, scale: decimal,
     unlabelled_boxes: keep}
  - {name: ss_fmm, as: SS-FMM, theta: 0.005, gamma: 10, beta: 0.99, phi: 0.9, scale: decimal}
  - {name: mss_fmm, as: MSS-FMM, theta: 0.005, gamma: 10, beta: 0.99, scale: decimal}
  - {name: mss_fmm, as: MSS-FMM (pruned), theta: 0.005, gamma: 10, beta: 0.99, scale: decimal,
     prune: ga}
cv: {scheme: kfold, folds: 10, labelled: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]}
repeats: 3
metric: accuracy
prepare: plain
