"""Codex: its sandbox profile, and where it keeps its settings."""
