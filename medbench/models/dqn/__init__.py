"""Classification by deep Q-learning."""
