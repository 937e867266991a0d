"""Structural rewrites: building each replacement from a match, and checking that it means what was asked."""
