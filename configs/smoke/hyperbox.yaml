# Every fuzzy min-max network, with hidden labels, both prunings, missing values and a category.
dataset: [iris, {name: liver, features: [age, sex, ast, platelet], sample: 90}]
model:
  - {name: fmnn, grow: best}
  - fmnn_cluster
  - {name: gfmm, prune: cf}
  - rfmn
  - fmm_cf
  - {name: fmm_ga, generations: 10}
  - ss_fmm
  - {name: mss_fmm, prune: ga, generations: 10}
cv: {folds: 3, labelled: 0.3}
