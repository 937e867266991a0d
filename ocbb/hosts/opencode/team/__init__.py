"""The agents, commands, MCP servers and skills that ocbb adds to OpenCode."""
