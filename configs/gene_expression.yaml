# Kernel and swarm-tuned ELMs against an SVM and k-NN on two bundled microarrays, with all the
# genes and with the 200 that each training set ranks highest.
dataset: [colon, brain]
reducer:
  - none
  - {name: anova, k: 200}
model:
  - {name: kelm, as: KELM}
  - {name: pso_kelm, as: PSO-KELM}
  - {name: pso_elm, as: PSO-ELM}
  - {name: svm, as: SVM, kernel: linear}
  - {name: knn, as: k-NN, tune: {k: [1, 3, 5, 7]}}
cv: {scheme: kfold, folds: 5}
repeats: 4
