# Every selector, with missing values, a category, three classes and selection on all rows.
dataset: [iris, {name: liver, features: [age, sex, bili, albumin, platelet], sample: 120}]
reducer:
  - cfs
  - {name: mcfs, debias: true}
  - fs_fe
  - {name: infogain, tune: {k: [1, 3]}}
  - {name: relieff, k: 3}
  - {name: cfs, as: cfs on all rows, fit_on: all}
model: naive_bayes
cv: {folds: 3, inner: 2}
