# Table 2's training times, with BP on its plain path as in the paper.
name: elm_vs_bp_times
dataset:
  - {name: diabetes, cv: {test_size: 192}}
  - {name: prostate, cv: {test_size: 34}}
  - {name: leukemia, cv: {test_size: 34}}
  - {name: breast, cv: {test_size: 19}}
model:
  - {name: bp, as: BP, row_span: false, hidden: 2, per_dataset: {diabetes: {hidden: 4}}}
  - name: elm
    as: ELM
    init: uniform
    ridge: 0
    hidden: 20
    per_dataset: {prostate: {hidden: 30}, breast: {hidden: 30}}
cv: {scheme: holdout}
repeats: 5
metric: accuracy
prepare: plain
