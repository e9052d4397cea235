# Not in the paper: whether another reading of FS-FE would explain its Figures 4 to 6.
name: nl_dqn_readings
dataset: ionosphere
reducer:
  - {name: fs_fe, as: FS-FE}
  - {name: fs_fe, as: debiased MIC, debias: true}
  - {as: CFS then PCA, steps: [cfs, pca]}
model:
  - {name: naive_bayes, as: NB}
  - {name: c45, as: J48}
  - {name: svm, as: SVM, kernel: linear, C: 1, scale: unit}
  - {name: knn, as: KNN, k: 1, scale: unit}
cv: {scheme: kfold, folds: 10}
repeats: 2
metric: accuracy
prepare: plain
