"""Whole coding tasks, played by a model through a real host, then replayed to count their tokens."""
