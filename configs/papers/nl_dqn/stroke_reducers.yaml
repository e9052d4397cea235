# Tables 3 and 4 of the FS-FE and NL-DQN paper, on stand-ins for its private stroke data.
name: nl_dqn_stroke_reducers
dataset:
  - {name: stroke_ist, sample: 1538}
  - stroke_carotid
reducer:
  - none
  - {name: cfs, as: CFS}
  - {name: infogain, as: InfoGain, k: 7}
  - {name: relieff, as: Relief, k: 7}
  - {name: fs_fe, as: FS-FE}
model:
  - {name: naive_bayes, as: NB}
  - {name: c45, as: J48}
  - {name: svm, as: SVM, kernel: linear, C: 1, scale: unit}
  - {name: knn, as: KNN, k: 1, scale: unit}
cv: {scheme: kfold, folds: 10}
repeats: 3
metric: accuracy
prepare: plain
