"""Claude Code: its permission rules, and where it keeps its settings."""
