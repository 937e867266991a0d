"""The documented Python API for threads: the `client`, and the types in `entries` and `asking`, which know no host."""
