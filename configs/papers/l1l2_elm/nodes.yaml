# Figure 3: accuracy by node count and activation, on one 70/30 split by patient.
name: l1l2_elm_nodes
dataset: lidc_outlines
reducer: hog
model:
  name: l1l2_elm
  sweep:
    activation: [tanh, sigmoid, sine, hardlim]
    hidden: [100, 500, 2500, 5000, 7500, 10000]
cv: {scheme: holdout, test_size: 0.3}
metric: accuracy
prepare: plain
