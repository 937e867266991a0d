"""Listing, reading and searching past sessions through the host."""
