# Table 3: test times in five runs, each on its own 70/30 split by patient.
name: l1l2_elm_runs
dataset: lidc_outlines
reducer: hog
model:
  - {name: svm, as: SVM, kernel: rbf}
  - {name: elm, as: ELM, hidden: 7500, activation: tanh, init: uniform, ridge: 0}
  - {name: l1l2_elm, as: L1/L2-ELM, hidden: 7500, activation: tanh}
cv: {scheme: holdout, test_size: 0.3}
repeats: 5
metric: accuracy
prepare: plain
