"""The Dataset record, readers, catalogue and audit."""
