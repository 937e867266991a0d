"""The in-memory index. It only nominates files, which are then read and searched as they are on disk."""
