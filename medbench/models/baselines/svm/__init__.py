"""The support vector machine, and the solvers of its dual problem."""
