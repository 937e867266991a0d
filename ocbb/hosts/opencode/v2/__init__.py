"""Speaking to OpenCode v2: its plugin context, and its hooks."""
