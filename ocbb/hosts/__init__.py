"""The adapters for the coding agents that ocbb runs in. Only the entry points import them."""
