"""Finding the definition around a line without parsing the whole file, which takes about 0.2 ms for each kilobyte.

The outline is the reference. Where the text around a line is not plain enough to be sure of its answer, `UnsureError`
is raised, and the caller asks the outline.
"""
