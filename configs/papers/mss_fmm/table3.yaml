# Table 3: thyroid, from 10% to 90% of the labels. θ is not stated; this is Table 2's at 90%.
name: mss_fmm_table3
dataset: thyroid
model:
  - {name: gfmm, as: GFMM, theta: 0.01, gamma: 10}
  - {name: rfmn, as: RFMN, theta: 0.01, gamma: 10}
  - {name: ss_fmm, as: SS-FMM, theta: 0.01, gamma: 10, beta: 0.99, phi: 0.9}
  - {name: mss_fmm, as: MSS-FMM, theta: 0.01, gamma: 10, beta: 0.99}
  - {name: mss_fmm, as: MSS-FMM (pruned), theta: 0.01, gamma: 10, beta: 0.99, prune: ga}
cv: {scheme: kfold, folds: 10, labelled: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]}
repeats: 3
metric: accuracy
prepare: plain
