"""Looking at a repository with no way to change it."""
