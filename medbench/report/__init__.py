"""Tables, figures and HTML. Reads the store and never fits."""
