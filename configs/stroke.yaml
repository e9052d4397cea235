# Stroke from carotid plaque imaging and risk factors: FS-FE and NL-DQN against simpler rivals.
# With 126 patients the intervals are wide, so read them before the ranking.
dataset: stroke_carotid
reducer: [none, fs_fe]
model:
  - {name: naive_bayes, as: Naive Bayes}
  - {name: svm, as: SVM, kernel: linear}
  - {name: dqn, as: DQN}
  - {name: nl_dqn, as: NL-DQN}
cv: {scheme: kfold, folds: 5}
