# Not in the paper: the nodule's size alone, on the same splits as folds.yaml.
name: l1l2_elm_area
dataset: lidc_outlines
reducer: area
model: logistic
cv: {scheme: kfold, folds: 10}
metric: accuracy
prepare: plain
