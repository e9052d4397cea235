# What do unlabelled rows buy? Every model gets the same labelled rows, and the semi-supervised
# ones get the rest without their labels. See figures/*-labels.png, *-boxes.png and rules.md.
dataset: [iris, wine, thyroid]
model:
  - {name: knn, as: 1-NN (labels only), k: 1}
  - {name: fmnn, as: FMNN (labels only)}
  - {name: gfmm, as: GFMM}
  - {name: mss_fmm, as: MSS-FMM}
  - {name: mss_fmm, as: MSS-FMM (pruned), prune: ga}
cv: {scheme: kfold, folds: 5, labelled: [0.05, 0.1, 0.3, 0.9]}
repeats: 2
