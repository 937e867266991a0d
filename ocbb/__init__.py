"""Fast search and safe anchored edits for coding agents."""

__version__ = "0.2.0"
