# Figures 3 to 5 and Tables 5 and 6 of "An improved KELM on PSO algorithm and Cholesky decomposition
# for gene expression data classification": ten times five folds, 50 iterations.
#
# The plain ELM and KELM redraw their input weights at each iteration. The paper's width, C and γ
# are lost. γ is one over the mean squared distance between the outputs of 20 saturated nodes.
name: pso_kelm_accuracy
dataset: [breast, brain, colon]
model:
  - {name: pso_elm, as: ELM, move: redraw, init: uniform, ridge: 0, stages: true}
  - name: pso_kelm
    as: KELM
    move: redraw
    search: input_weights
    init: uniform
    C: 10
    gamma: 0.1
    intercept: false
    stages: true
  - {name: pso_elm, as: PSO-ELM, init: uniform, ridge: 0, stages: true}
  - name: pso_kelm
    as: PSO-KELM
    search: input_weights
    init: uniform
    C: 10
    gamma: 0.1
    intercept: false
    stages: true
  - {name: pso_kelm, as: PSO-KELM (C and γ), stages: true}
  - {name: svm, as: SVM}
  - {name: knn, as: KNN}
cv: {scheme: kfold, folds: 5}
repeats: 10
metric: accuracy
prepare: plain
