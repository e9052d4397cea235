"""The kernel extreme learning machine."""
