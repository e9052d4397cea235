# Table 2 on the microarrays' original splits, where the 50 trials only reseed the models.
name: elm_vs_bp_original_splits
dataset: [prostate, leukemia, breast]
model:
  - {name: bp, as: BP, hidden: 2}
  - {name: elm, as: ELM, init: uniform, ridge: 0, hidden: 30, per_dataset: {leukemia: {hidden: 20}}}
cv: {scheme: fixed}
repeats: 50
metric: accuracy
prepare: plain
