# Not in the paper: whether min-max scaling would explain the values of Table 4 that differ.
name: mss_fmm_table4_min_max
dataset: [thyroid, wine]
model:
  - {name: fmnn_cluster, as: FMNN (clustering), theta: 0.02, gamma: 10, scale: unit,
     per_dataset: &wine {wine: {theta: 0.015}}}
  - {name: fmm_cf, as: FMM-CF, theta: 0.02, gamma: 10, scale: unit, per_dataset: *wine}
  - {name: ss_fmm, as: SS-FMM, theta: 0.02, gamma: 10, scale: unit, per_dataset: *wine}
  - {name: mss_fmm, as: MSS-FMM, theta: 0.02, gamma: 10, scale: unit, per_dataset: *wine}
cv: {scheme: kfold, folds: 10, labelled: 0.9}
repeats: 3
metric: accuracy
prepare: plain
