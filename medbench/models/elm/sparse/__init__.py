"""The extreme learning machine with a sparse output layer."""
