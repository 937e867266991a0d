"""Ranks definitions by how well they fit a question or a bug report. Start at `ranker.rank`."""
