"""Features of image patches."""
