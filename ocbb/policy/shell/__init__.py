"""Reading shell command lines, for the guard and the gates."""
