# ELM, BP and the basic reducers, with tuning, missing values and a category.
dataset: [liver, iris]
reducer:
  - none
  - {name: anova, tune: {k: [2, 4]}}
  - {steps: [log2, rank, pca]}
model:
  - {name: elm, hidden: 40, calibrate: true}
  - {name: bp, optimizer: lm, epochs: 5, sweep: {hidden: [2, 4]}}
cv: {folds: 3, inner: 2}
