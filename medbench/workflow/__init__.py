"""The few lines that join the layers below into commands."""
