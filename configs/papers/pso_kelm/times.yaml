# Tables 3 and 4: the four models of accuracy.yaml, each with a matrix inverse and with Cholesky.
name: pso_kelm_times
dataset: [breast, brain, colon]
model:
  - name: pso_elm
    as: ELM
    move: redraw
    init: uniform
    ridge: 0
    sweep: {solver: [inverse, cholesky]}
  - name: pso_kelm
    as: KELM
    move: redraw
    search: input_weights
    init: uniform
    C: 10
    gamma: 0.1
    intercept: false
    sweep: {solver: [inverse, cholesky]}
  - name: pso_elm
    as: PSO-ELM
    init: uniform
    ridge: 0
    sweep: {solver: [inverse, cholesky]}
  - name: pso_kelm
    as: PSO-KELM
    search: input_weights
    init: uniform
    C: 10
    gamma: 0.1
    intercept: false
    sweep: {solver: [inverse, cholesky]}
cv: {scheme: kfold, folds: 5}
repeats: 2
metric: accuracy
prepare: plain
