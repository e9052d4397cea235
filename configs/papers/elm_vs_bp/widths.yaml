# Table 2's widths, found by cross-validation in steps of 2 inside each training set.
name: elm_vs_bp_widths
dataset:
  - {name: diabetes, cv: {test_size: 192}}
  - {name: prostate, cv: {test_size: 34}}
  - {name: leukemia, cv: {test_size: 34}}
  - {name: breast, cv: {test_size: 19}}
model:
  - {name: bp, as: BP, tune: {hidden: {from: 2, to: 10, step: 2}}}
  - {name: elm, as: ELM, init: uniform, ridge: 0, tune: {hidden: {from: 2, to: 100, step: 2}}}
cv: {scheme: holdout}
repeats: 5
metric: accuracy
prepare: plain
