"""The doctor's checks of OpenCode, and what they read: its config, its MCP servers and a running copy of it."""
