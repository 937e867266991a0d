"""The table of subcommands. Each entry imports its module only when that command runs or its help is shown."""

from collections.abc import Callable

import click


def _acp() -> click.Command:
    from ocbb.cli.commands.acp import command

    return command


def _add() -> click.Command:
    from ocbb.cli.commands.add import command

    return command


def _bb() -> click.Command:
    from ocbb.cli.commands.bb import command

    return command


def _bin() -> click.Command:
    from ocbb.cli.commands.bin import command

    return command


def _completion() -> click.Command:
    from ocbb.cli.commands.completion import command

    return command


def _config() -> click.Command:
    from ocbb.cli.commands.config import command

    return command


def _diagnose() -> click.Command:
    from ocbb.cli.commands.diagnose import command

    return command


def _doctor() -> click.Command:
    from ocbb.cli.commands.doctor import command

    return command


def _down() -> click.Command:
    from ocbb.cli.commands.down import command

    return command


def _export_mcp() -> click.Command:
    from ocbb.cli.commands.export_mcp import command

    return command


def _install() -> click.Command:
    from ocbb.cli.commands.install import command

    return command


def _list() -> click.Command:
    from ocbb.cli.commands.list import command

    return command


def _logs() -> click.Command:
    from ocbb.cli.commands.logs import command

    return command


def _mcp() -> click.Command:
    from ocbb.cli.commands.mcp import command

    return command


def _mcp_status() -> click.Command:
    from ocbb.cli.commands.mcp_status import command

    return command


def _memory() -> click.Command:
    from ocbb.cli.commands.memory import command

    return command


def _models() -> click.Command:
    from ocbb.cli.commands.models import command

    return command


def _plugin() -> click.Command:
    from ocbb.cli.commands.plugin import command

    return command


def _remove() -> click.Command:
    from ocbb.cli.commands.remove import command

    return command


def _restart() -> click.Command:
    from ocbb.cli.commands.restart import command

    return command


def _status() -> click.Command:
    from ocbb.cli.commands.status import command

    return command


def _thread() -> click.Command:
    from ocbb.cli.commands.thread import command

    return command


def _tool() -> click.Command:
    from ocbb.cli.commands.tool import command

    return command


def _uninstall() -> click.Command:
    from ocbb.cli.commands.uninstall import command

    return command


def _up() -> click.Command:
    from ocbb.cli.commands.up import command

    return command


def _worker() -> click.Command:
    from ocbb.cli.commands.worker import command

    return command


COMMANDS: dict[str, Callable[[], click.Command]] = {
    "acp": _acp,
    "add": _add,
    "bb": _bb,
    "bin": _bin,
    "completion": _completion,
    "config": _config,
    "diagnose": _diagnose,
    "doctor": _doctor,
    "down": _down,
    "export-mcp": _export_mcp,
    "install": _install,
    "list": _list,
    "logs": _logs,
    "mcp": _mcp,
    "mcp-status": _mcp_status,
    "memory": _memory,
    "models": _models,
    "plugin": _plugin,
    "remove": _remove,
    "restart": _restart,
    "status": _status,
    "thread": _thread,
    "tool": _tool,
    "uninstall": _uninstall,
    "up": _up,
    "worker": _worker,
}
