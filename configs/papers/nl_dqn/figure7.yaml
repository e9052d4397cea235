# Figure 7 of the FS-FE and NL-DQN paper, on stand-ins for its private stroke data.
name: nl_dqn_figure7
dataset:
  - {name: stroke_ist, sample: 1538}
  - stroke_carotid
reducer: {name: fs_fe, as: FS-FE}
model:
  - {name: naive_bayes, as: NB}
  - {name: c45, as: J48}
  - {name: svm, as: SVM, kernel: linear, C: 1, scale: unit}
  - {name: knn, as: KNN, k: 1, scale: unit}
  - {name: dqn, as: DQN (MSE), loss: mse}
  - {name: dqn, as: DQN (MAE), loss: mae}
  - {name: nl_dqn, as: NL-DQN}
# Each DQN validates on a quarter of the other 80%, which makes the paper's 60/20/20.
cv: {scheme: holdout, test_size: 0.2}
repeats: 15
metric: accuracy
prepare: plain
