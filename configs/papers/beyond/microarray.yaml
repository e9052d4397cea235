# One pipeline for microarrays, at the first paper's split sizes.
name: beyond_microarray
dataset:
  - {name: prostate, cv: {test_size: 34}}
  - {name: leukemia, cv: {test_size: 34}}
  - {name: breast, cv: {test_size: 19}}
reducer: {steps: [rank, {name: anova, k: 200}]}
model: kelm
cv: {scheme: holdout}
repeats: 50
metric: accuracy
prepare: plain
