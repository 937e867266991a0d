"""`ocbb status`."""

import os
import sys

import click

from ocbb.cli import options


@click.command("status")
@click.option("--project", is_flag=True, help="Only this directory's project.")
@options.as_json
def command(project: bool, as_json: bool) -> None:
    """Show what is installed, globally and in this project, the shared services, and the servers of `ocbb up`."""
    from ocbb.cli import outcomes, output
    from ocbb.cli.commands.service import describe
    from ocbb.hosts.clients import catalog, setup
    from ocbb.hosts.opencode.doctor import overview
    from ocbb.hosts.opencode.install import plugin
    from ocbb.install import api
    from ocbb.serve.shared import control

    scopes = plugin.scopes(os.getcwd())
    here = scopes[-1].root
    scopes += [scope for name in catalog.CLIENTS for scope in setup.in_use(name, here)]
    found = overview.fields([scope for scope in scopes if not project or (scope.project and scope.root == here)])
    found["services"] = control.running()
    hung = control.unresponsive([status["pid"] for status in found["services"]])
    found["unresponsive_services"] = [{"root": root, "pid": process.pid} for root, process in hung]
    if as_json:
        output.json(found)
    else:
        for scope in found["scopes"]:
            host = "" if scope["host"] == scopes[0].host else f", {scope['host']}"
            output.text(f"{scope['scope'].capitalize()}{host}: {scope['root']}")
            outcomes.entries([api.Installed(**entry) for entry in scope["entries"]], "  ")
            for line in scope["problems"] or ([] if scope["entries"] else ["nothing installed"]):
                output.text(f"  {line}")
        services = list(map(describe, found["services"]))
        services += [f"{root}: pid {process.pid}, not answering; `ocbb service stop` ends it" for root, process in hung]
        output.text("\n  ".join(["Shared services:", *(services or ["none running"])]))
        output.text("Servers:")
        outcomes.table(
            [["" if cell is None else str(cell) for cell in server.values()] for server in found["servers"]], "  "
        )
    sys.exit(2 if any(scope["problems"] for scope in found["scopes"]) else 0)
