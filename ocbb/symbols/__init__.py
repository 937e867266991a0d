"""The definitions in a source file, found from its syntax tree with no language server. Start at `outline.of`."""
