"""Tables, figures and pages, from an analysis. It never fits a model."""
