# Table 2 of "A comparison of backpropagation algorithm and extreme learning machine in medical
# data analysis": 50 trials at the paper's split sizes and printed widths.
name: elm_vs_bp_table2
dataset:
  - {name: diabetes, cv: {test_size: 192}}
  - {name: prostate, cv: {test_size: 34}}
  - {name: leukemia, cv: {test_size: 34}}
  - {name: breast, cv: {test_size: 19}}
model:
  - {name: bp, as: BP, hidden: 2, per_dataset: {diabetes: {hidden: 4}}}
  - name: elm
    as: ELM
    init: uniform
    ridge: 0
    hidden: 20
    per_dataset: {prostate: {hidden: 30}, breast: {hidden: 30}}
cv: {scheme: holdout}
repeats: 50
metric: accuracy
prepare: plain
