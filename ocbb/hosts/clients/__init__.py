"""What the adapters for Claude Code, Codex and Gemini CLI share. These *clients* reach ocbb's tools over MCP."""
