# The five baselines, with shared tuning grids, missing values, a category and three classes.
dataset: [liver, iris]
model:
  - {name: svm, tune: {C: [0.1, 1], kernel: [linear, rbf]}}
  - {name: knn, tune: {k: [1, 5]}}
  - {name: logistic, class_weight: balanced}
  - naive_bayes
  - c45
cv: {folds: 3, inner: 2}
