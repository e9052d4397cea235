# Table 4: three tables at the printed θ. The share of labels is not stated; this is the largest
# that the paper uses.
name: mss_fmm_table4
dataset: [thyroid, wine, iris]
model:
  - {name: fmnn_cluster, as: FMNN (clustering), theta: 0.02, gamma: 10, scale: decimal,
     per_dataset: &wine {wine: {theta: 0.015}}}
  - {name: fmnn, as: FMNN, theta: 0.02, gamma: 10, scale: decimal, per_dataset: *wine}
  - {name: fmm_cf, as: FMM-CF, theta: 0.02, gamma: 10, scale: decimal, per_dataset: *wine}
  - {name: fmm_ga, as: FMM-GA, theta: 0.02, gamma: 10, scale: decimal, per_dataset: *wine}
  - {name: ss_fmm, as: SS-FMM, theta: 0.02, gamma: 10, scale: decimal, beta: 0.99, phi: 0.9,
     per_dataset: *wine}
  - {name: mss_fmm, as: MSS-FMM, theta: 0.02, gamma: 10, scale: decimal, beta: 0.99,
     per_dataset: *wine}
  - {name: mss_fmm, as: MSS-FMM (pruned), theta: 0.02, gamma: 10, scale: decimal, beta: 0.99,
     prune: ga, per_dataset: *wine}
cv: {scheme: kfold, folds: 10, labelled: 0.9}
repeats: 3
metric: accuracy
prepare: plain
