"""Results folders and saved models on disk: their codec, and its upgrades."""
