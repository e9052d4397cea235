# Kernel ELM (self-tuned, on a grid, on landmarks) and the swarm models, on tall and wide data.
dataset: [iris, colon]
model:
  - kelm
  - {name: kelm, as: grid, kernel: poly, gamma: 0.01, solver: inverse, tune: {C: [1, 100]}}
  - {name: kelm, as: landmarks, kernel: rbf, landmarks: 20}
  - {name: pso_elm, particles: 5, iterations: 5, stages: true}
  - {name: pso_kelm, particles: 5, iterations: 5, sweep: {search: [hyperparameters, input_weights]}}
cv: {folds: 3, inner: 2}
