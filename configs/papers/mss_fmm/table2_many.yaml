# Table 2 of "Semi-supervised learning in fuzzy min-max neural network for clustering with rule
# extraction", right half: 90% of the labels, at the printed θ. The scaling is inferred.
name: mss_fmm_table2_many
dataset: [aggregation, flame, jain, spiral, pathbased, r15, iris, thyroid, wine]
model:
  - name: mss_fmm
    as: MSS-FMM
    gamma: 10
    beta: 0.99
    theta: 0.015
    scale: decimal
    per_dataset: &theta
      jain: {theta: 0.03}
      spiral: {theta: 0.02}
      pathbased: {theta: 0.02}
      thyroid: {theta: 0.01}
      wine: {theta: 0.01}
  - {name: mss_fmm, as: MSS-FMM (pruned), gamma: 10, beta: 0.99, theta: 0.015, scale: decimal,
     prune: ga, per_dataset: *theta}
  - {name: mss_fmm, as: MSS-FMM (min-max scaling), gamma: 10, beta: 0.99, theta: 0.015,
     scale: unit, per_dataset: *theta}
cv: {scheme: kfold, folds: 10, labelled: 0.9}
repeats: 3
metric: accuracy
prepare: plain
