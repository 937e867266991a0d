"""The table of subcommands. Each entry imports its module only when that command runs or its help is shown."""

import functools
from collections.abc import Callable

import click

Loader = Callable[[], click.Command]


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


def _grep() -> click.Command:
    from ocbb.cli.commands.grep import command

    return command


def _hook() -> click.Command:
    from ocbb.cli.commands.hook import command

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


def _service() -> click.Command:
    from ocbb.cli.commands.service import command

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


def _verified() -> click.Command:
    from ocbb.cli.commands.verified import command

    return command


def _worker() -> click.Command:
    from ocbb.cli.commands.worker import command

    return command


def _core_tool(name: str, words: str) -> click.Command:
    from ocbb import registry
    from ocbb.cli.commands.tool import command_for

    return command_for(registry.CORE[name](), words)


# The core tools, which also run without the word `tool`: each one's short command, and its name in the registry.
SHORT_NAMES = {
    "grep": "grep",
    "glob": "glob",
    "code-search": "code_search",
    "read": "read",
    "edit": "hashline_edit",
    "ast-grep": "ast_grep_search",
    "ast-grep-replace": "ast_grep_replace",
}
# The sections of `ocbb --help`, in order. A command exists by being listed in one of them.
COMMAND_GROUPS: dict[str, dict[str, Loader]] = {
    "Search and edit": {
        **{short: functools.partial(_core_tool, name, short) for short, name in SHORT_NAMES.items()},
        "grep": _grep,  # takes ripgrep's options too
        "tool": _tool,
        "memory": _memory,
    },
    "Set up": {
        "install": _install,
        "uninstall": _uninstall,
        "config": _config,
        "models": _models,
        "add": _add,
        "remove": _remove,
        "list": _list,
        "export-mcp": _export_mcp,
        "completion": _completion,
    },
    "Check and repair": {
        "status": _status,
        "service": _service,
        "doctor": _doctor,
        "mcp-status": _mcp_status,
        "verified": _verified,
        "logs": _logs,
        "diagnose": _diagnose,
        "bin": _bin,
        "plugin": _plugin,
    },
    "Run OpenCode": {
        "thread": _thread,
        "up": _up,
        "down": _down,
        "restart": _restart,
        "bb": _bb,
    },
    "Started by agents and editors": {
        "mcp": _mcp,
        "acp": _acp,
        "hook": _hook,
        "worker": _worker,
    },
}
COMMANDS = {name: load for group in COMMAND_GROUPS.values() for name, load in group.items()}


def find(name: str) -> click.Command | None:
    """Return the command of that name. A core tool also answers to its full name, such as `hashline_edit`."""
    short_names = {full: short for short, full in SHORT_NAMES.items()}
    load = COMMANDS.get(short_names.get(name.replace("-", "_"), name.replace("_", "-")))
    return load() if load else None
