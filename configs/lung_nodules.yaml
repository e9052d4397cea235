# Benign against malignant lung nodules, from the shape of their outlines. The folds keep each
# patient's nodules together. `area` is the reference that an image model must beat.
#
# For your own patches, give a table of their paths instead:
#   dataset: {path: nodules.csv, image: image, label: label, positive: malignant, group: exam}
dataset: lidc_outlines
reducer: [hog, area]
model:
  - {name: l1l2_elm, as: L1/L2-ELM, hidden: 7500, activation: tanh}
  - {name: elm, as: ELM (classic), hidden: 7500, activation: tanh, init: uniform, ridge: 0}
  - {name: svm, as: SVM, kernel: rbf}
cv: {scheme: kfold, folds: 5}
metric: accuracy
