"""The standard classifiers that the papers' methods are measured against."""
