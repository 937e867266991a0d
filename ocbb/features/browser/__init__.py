"""A headless Chrome with a throw-away profile, driven through agent-browser."""
