"""Gemini CLI: its ignore files and policies, and where it keeps its settings."""
