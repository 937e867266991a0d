"""What the installer puts into OpenCode's folders."""
