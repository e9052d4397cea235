# Figures 4 to 6 of the FS-FE and NL-DQN paper. The classifiers have Weka's defaults.
name: nl_dqn_ionosphere
dataset: ionosphere
reducer:
  - none
  - {name: cfs, as: CFS}
  - {name: infogain, as: InfoGain, k: 14}
  - {name: relieff, as: Relief, k: 14}
  - {name: fs_fe, as: FS-FE}
  # These see the test rows, as the paper's seem to have done. Leave them out of your own study.
  - {name: cfs, as: CFS on all rows, fit_on: all}
  - {name: infogain, as: InfoGain on all rows, k: 14, fit_on: all}
  - {name: relieff, as: Relief on all rows, k: 14, fit_on: all}
  - {name: fs_fe, as: FS-FE on all rows, fit_on: all}
model:
  - {name: naive_bayes, as: NB}
  - {name: c45, as: J48}
  - {name: svm, as: SVM, kernel: linear, C: 1, scale: unit}
  - {name: knn, as: KNN, k: 1, scale: unit}
  # Not Weka's default, but it reaches the paper's figure for FS-FE, which the linear one does not.
  - {name: svm, as: SVM (RBF), kernel: rbf}
cv: {scheme: kfold, folds: 10}
repeats: 5
metric: accuracy
prepare: plain
