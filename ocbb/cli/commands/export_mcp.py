"""`ocbb export-mcp`."""

import os

import click

from ocbb.cli import options


@click.command("export-mcp")
@click.argument("path", default=".mcp.json")
@options.dry_run
@options.force
@options.as_json
def command(path: str, dry_run: bool, force: bool, as_json: bool) -> None:
    """Write ocbb's tools and OpenCode's MCP servers to a .mcp.json for other clients.

    Keys become ${NAME} placeholders. Other servers in the file stay. With - as PATH, print it.
    """
    import json

    from ocbb.cli import outcomes, output
    from ocbb.hosts.opencode.doctor import export
    from ocbb.hosts.opencode.doctor.installation import Installation
    from ocbb.hosts.opencode.install import exports
    from ocbb.install import api

    entries, notes = export.convert(Installation(".").chosen_servers())
    if path == "-":
        output.text(json.dumps({"mcpServers": entries}, indent=2, ensure_ascii=False))
        outcomes.notes(notes)
        return
    path = os.path.join(path, ".mcp.json") if os.path.isdir(path) else path

    def write() -> api.Outcome:
        return exports.merge(path, entries, force=force, dry_run=dry_run)._replace(notes=notes)

    outcomes.report(write, as_json=as_json, dry_run=dry_run, idle=f"{path} is up to date.")
