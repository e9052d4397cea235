# Tables 5 and 6. The paper's cirrhosis data are private: `liver` stands in, with the three of its
# four features that it has. θ is Table 6's, and the share of labels is as for Table 4.
name: mss_fmm_table5
dataset: {name: liver, features: [age, ast, platelet]}
model:
  - {name: fmnn_cluster, as: FMNN (clustering), theta: 0.09, gamma: 10, scale: decimal}
  - {name: fmnn, as: FMNN, theta: 0.09, gamma: 10, scale: decimal}
  - {name: fmm_cf, as: FMM-CF, theta: 0.09, gamma: 10, scale: decimal}
  - {name: fmm_ga, as: FMM-GA, theta: 0.09, gamma: 10, scale: decimal}
  - {name: ss_fmm, as: SS-FMM, theta: 0.09, gamma: 10, scale: decimal, beta: 0.99, phi: 0.9}
  - {name: mss_fmm, as: MSS-FMM, theta: 0.09, gamma: 10, scale: decimal, beta: 0.99}
  - {name: mss_fmm, as: MSS-FMM (pruned), theta: 0.09, gamma: 10, scale: decimal, beta: 0.99,
     prune: ga, levels: 5}
cv: {scheme: kfold, folds: 10, labelled: 0.9}
repeats: 3
metric: accuracy
prepare: plain
