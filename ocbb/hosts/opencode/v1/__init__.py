"""Speaking to OpenCode v1: its client, and its hooks."""
