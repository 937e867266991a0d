"""`ocbb service`."""

import os
import sys
from collections.abc import Mapping
from typing import Any

import click

from ocbb import config
from ocbb.cli import output
from ocbb.errors import OcbbError, plural
from ocbb.relay import address, channel
from ocbb.serve.shared import control

_idle = click.option(
    "--idle",
    type=click.FloatRange(min=0, min_open=True),
    default=control.IDLE_SECONDS,
    metavar="SECONDS",
    help="End after this long with no call and no session.",
)


@click.group("service")
def command() -> None:
    """Start or stop the service that shares one index and one set of language servers.

    It starts on need and ends when idle, so this is seldom needed. `ocbb status` lists the running ones.
    """


@command.command()
@_idle
def start(idle: float) -> None:
    """Start this checkout's service now."""
    place = _address(os.getcwd())
    if not config.load(os.getcwd())[0].service:
        raise OcbbError("The service is switched off by `service` in ocbb's config.")
    if not channel.is_listening(place.path):
        control.start(place, idle)
    running = [status for status in control.running() if status["root"] == place.root]
    if not running:
        raise OcbbError(f"The service did not start. Check that {os.path.dirname(place.path)} can be written.")
    output.text("\n".join(map(describe, running)))


@command.command()
@click.option("--all", "every", is_flag=True, help="Stop the services of all checkouts.")
def stop(every: bool) -> None:
    """Stop this checkout's service. The next call that needs one starts it again."""
    stopped = control.stop(None if every else address.checkout(os.getcwd()))
    output.text(
        "\n".join(f"Stopped the service for {status['root']}." for status in stopped) or "No service is running."
    )


@command.command(hidden=True)
@_idle
@click.argument("root")
def run(idle: float, root: str) -> None:
    """Become the service for ROOT, in the background. Standard output is closed once it listens."""
    place = _address(root)
    if sys.platform != "linux" or os.fork():  # the child is then no part of the caller's process tree
        return
    from ocbb.cli import relayed
    from ocbb.serve.shared.server import Server

    server = Server(place, relayed.run, idle)
    if server.listen():
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        relayed.route_standard_streams()
        sys.setswitchinterval(0.001)  # so that one caller's long search holds up another's short one less
        server.serve()


def describe(status: Mapping[str, Any]) -> str:
    """Describe a running service in one line."""
    facts = [f"pid {status['pid']}", f"{status['memory_mb']} MB", plural(status["sessions"], "session")]
    facts += [plural(status["calls"], "call"), *(f"index {index['state']}" for index in status["indexes"])]
    return f"{status['root']}: {', '.join([*facts, *status['language_servers']])}"


def _address(directory: str) -> address.Address:
    if place := address.of(directory, os.environ):
        return place
    raise OcbbError(
        f"No service can run here. It takes Linux, no sandbox, a cache at an absolute path, and no {address.SWITCH}=0. "
        "The tools work without it."
    )
