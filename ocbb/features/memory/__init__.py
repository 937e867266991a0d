"""What is remembered of a project: notes and past sessions, in a full-text index."""
