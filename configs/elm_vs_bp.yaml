# Extreme learning machines against backpropagation, on three bundled datasets.
dataset: [diabetes, colon, brain]
model:
  - name: elm
    as: ELM (classic)
    init: uniform
    ridge: 0
    tune: {hidden: {from: 2, to: 40, step: 2}}
  - {name: elm, as: ELM}
  - {name: bp, as: BP}
cv: {scheme: kfold, folds: 5}
repeats: 5
metric: accuracy
