"""What a saved model is: its equation, curves and rules, its reasons, and its calculator."""
