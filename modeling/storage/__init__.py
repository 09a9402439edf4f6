"""Checkpoints and styles, on disk and on the Hub."""
