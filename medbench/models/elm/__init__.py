"""Extreme learning machines: a random or kernel hidden layer, and a solved output layer."""
