# One pipeline for clinical tables, at each paper's split sizes.
name: beyond_clinical
dataset:
  - {name: diabetes, cv: {scheme: holdout, test_size: 192}}
  - iris
  - thyroid
  - wine
  - ionosphere
model: kelm
cv: {scheme: kfold, folds: 10}
repeats: 5
metric: accuracy
prepare: plain
