"""A client for language servers."""
