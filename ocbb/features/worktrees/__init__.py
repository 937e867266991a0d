"""Extra checkouts of the repository, for work that should not disturb the main one."""
