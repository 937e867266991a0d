"""Running a turn of an OpenCode v2 thread, and reading its history."""
