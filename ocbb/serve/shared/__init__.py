"""The shared service: one process for each checkout, which holds its index and its language servers.

`server` is the process, `projects` what it keeps, and `steps` and `commands` the two kinds of work that it does.
Workers and MCP servers reach it through `link`, and the command line through `ocbb.relay`. `control` starts, lists
and stops services.
"""
