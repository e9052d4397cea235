"""Extreme learning machines that a particle swarm tunes."""
