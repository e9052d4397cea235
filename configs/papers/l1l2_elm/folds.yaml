# Tables 1, 2 and 4 and Figure 4 of the lung-nodule paper, on a stand-in for its patches: ten
# folds, grouped by patient.
name: l1l2_elm_folds
dataset: lidc_outlines
reducer: hog
model:
  - {name: svm, as: SVM, kernel: rbf}
  - {name: elm, as: ELM, hidden: 7500, activation: tanh, init: uniform, ridge: 0}
  - {name: l1l2_elm, as: L1/L2-ELM, hidden: 7500, activation: tanh}
cv: {scheme: kfold, folds: 10}
metric: accuracy
prepare: plain
