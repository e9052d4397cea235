# The sparse ELM and both image reducers, in about a second.
dataset: {name: lidc_outlines, sample: 150}
reducer: [hog, area]
model: {name: l1l2_elm, hidden: 100}
cv: {scheme: kfold, folds: 3}
