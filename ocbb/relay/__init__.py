"""The way to the shared service: where it listens, who may talk to it, and the command line's thin client.

A relayed command costs little more than Python's own start, so these modules import only what Python has already
loaded, and `_socket`. Even `typing`, `re` or `socket` would each cost more than the search.
"""
