"""Adds to the result of a failed check what the agent would otherwise ask for next."""
