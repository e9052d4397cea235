"""The estimator contract, splitting, and numerics that several methods share."""
