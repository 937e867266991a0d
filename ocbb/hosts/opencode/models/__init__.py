"""Models: their families, request parameters and fallback chains. No input or output."""
