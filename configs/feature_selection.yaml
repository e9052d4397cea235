# Which selector helps on a microarray, and how much selecting before the split would flatter it.
dataset: colon
reducer:
  - none
  - {name: anova, k: 25}
  - {name: infogain, k: 25}
  - {name: relieff, k: 25}
  - cfs
  - fs_fe
  - {name: fs_fe, as: fs_fe (debiased), debias: true}
  # This one sees the test rows' labels. It is marked as leaky, and is never ranked.
  - {name: cfs, as: cfs on all rows, fit_on: all}
model: [naive_bayes, {name: svm, kernel: linear}]
cv: {scheme: kfold, folds: 10}
repeats: 5
