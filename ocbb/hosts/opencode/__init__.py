"""The OpenCode plugin and the policy behind it."""
