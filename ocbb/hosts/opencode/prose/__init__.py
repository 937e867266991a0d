"""Short forms of the prose that OpenCode sends with every model request."""
