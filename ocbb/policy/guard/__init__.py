"""The guard, which refuses shell commands that would hang or destroy work."""
