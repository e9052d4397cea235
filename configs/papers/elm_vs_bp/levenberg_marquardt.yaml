# Not in the paper: whether Levenberg-Marquardt would explain BP's figures on diabetes. The paper
# used MATLAB and does not name its optimiser.
name: elm_vs_bp_levenberg_marquardt
dataset: diabetes
model: {name: bp, as: BP, hidden: 4, optimizer: lm, epochs: 100}
cv: {scheme: holdout, test_size: 192}
repeats: 50
metric: accuracy
prepare: plain
