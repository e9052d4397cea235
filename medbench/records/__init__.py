"""The typed records that pass from the engine to the store, the analysis and the page."""
