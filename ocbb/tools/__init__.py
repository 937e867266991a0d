"""The core tools, and the output and writing code that they share with the features' tools.

Each of grep, glob, read, edit, ast_search and ast_replace holds one tool: its arguments, its code and, last, its
declaration as `TOOL`. Servers import them at their start, so they import the search and edit engines only when run.
"""
