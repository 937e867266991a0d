"""The tools that ask language servers."""
