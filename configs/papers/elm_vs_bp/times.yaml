# Table 2's training times, with BP on its plain path as in the paper. The paper does not name BP's
# optimiser, so each is timed. Levenberg-Marquardt has the epochs of levenberg_marquardt.yaml.
name: elm_vs_bp_times
dataset:
  - {name: diabetes, cv: {test_size: 192}}
  - {name: prostate, cv: {test_size: 34}}
  - {name: leukemia, cv: {test_size: 34}}
  - {name: breast, cv: {test_size: 19}}
model:
  - {name: bp, as: BP, row_span: false, hidden: 2, per_dataset: &wider {diabetes: {hidden: 4}}}
  - {name: bp, as: BP (fixed rate), optimizer: momentum, row_span: false, hidden: 2,
     per_dataset: *wider}
  - {name: bp, as: BP (Levenberg-Marquardt), optimizer: lm, epochs: 100, row_span: false, hidden: 2,
     per_dataset: *wider}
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
