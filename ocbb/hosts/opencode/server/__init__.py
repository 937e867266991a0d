"""Finding, starting and calling an OpenCode v2 server."""
