"""Line tables: what a search shows beside a file's lines, worked out ahead and kept in the cache.

Finding a hit's definition and hashing the lines above it take several times as long as finding the hit. With a table,
both are look-ups. A reply is the same with and without tables.
"""
