"""The recommended model: curves for each feature, and a kernel for what they leave."""
