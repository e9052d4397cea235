# Both deep Q-networks, cut down to run in about a second.
name: smoke_dqn
dataset: wine
model:
  - {name: dqn, hidden: 32, updates: 300}
  - {name: nl_dqn, hidden: 32, updates: 300, reward: balanced}
cv: {scheme: kfold, folds: 3}
