"""The installer: a ledger of what ocbb added, plans that change it, backups, and edits that keep a file's layout.

It knows no host; see `scope.InstallScope`. Only `api`, the documented Python entry point, ties it to OpenCode.
"""
