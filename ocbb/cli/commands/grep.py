"""`ocbb grep`, which searches files or piped input with ripgrep's options."""

import sys
from typing import Any

import click

from ocbb.cli import caller, output
from ocbb.cli.commands.tool import command_for
from ocbb.core.context import Context
from ocbb.errors import OcbbError
from ocbb.piped_input import Input
from ocbb.search.query import Query
from ocbb.tools import grep, shell_grep

_NOTES = {
    Input.SILENT: "Standard input is open but silent, so the directory is searched. Give - or . to choose.",
    Input.EMPTY: "Standard input is empty, so the directory is searched. Give - or . to choose.",
}
# Options of grep and ripgrep that are not offered, with what to do in their place.
_REFUSED = {
    ("-r", "-R", "--replace"): "Leave out -r: directories are always searched. To replace text, use ocbb edit.",
    ("-E",): "Leave out -E: patterns are always extended regexes.",
    ("-M", "--max-columns"): "Leave out -M: long anchored rows are always cut around the match.",
    ("--column", "--vimgrep"): "Columns are not printed. For path:line:text, use --no-anchors -n -H.",
    ("--no-messages",): "Leave out --no-messages. Messages go to standard error, so 2>/dev/null hides them.",
}


def _search_piped_input(values: dict[str, Any], context: Context, as_json: bool) -> dict[str, Any]:
    """Search standard input and exit, if that is what is meant. Otherwise return the arguments for searching files."""
    if values.get("files") and "pattern" in values:  # --files takes no pattern, so its first word is a path
        values["path"] = [*grep.listed(values.pop("pattern")), *values.get("path", ())]
    arguments = shell_grep.TOOL.parse(values)
    if arguments.file:
        caller.require_own_process()  # the file may be one of the caller's descriptors, as with <(command)
    if "-" not in arguments.paths:
        if arguments.paths or arguments.files or "/dev/stdin" in arguments.file:
            return values
        found = caller.examine_input()
        if found in _NOTES:
            output.text(_NOTES[found], sys.stderr)
        if found is not Input.PIPED:
            return values
    if as_json:
        raise OcbbError("--json is for files, and input is piped in. Leave it out, or give a path such as `.`.")
    from ocbb.tools.shell_grep import stream

    argv = stream.command(arguments, context)
    hints = (grep.advice(Query(pattern, literal=arguments.literal)) for pattern in grep.listed(arguments.pattern))
    hint = "" if arguments.quiet else next(filter(None, hints), "")
    if hint:
        caller.require_own_process()  # which outlasts ripgrep, and so can print it
    caller.hand_over_if_relayed(argv)
    code = stream.search(argv)
    if code == 1 and hint:
        output.text(f"No matches.{hint}", sys.stderr)
    sys.exit(code)


def _refusal(flags: tuple[str, ...], message: str) -> click.Option:
    def refuse(context: click.Context, parameter: click.Parameter, given: bool | str | None) -> None:
        if given:
            raise OcbbError(message)

    is_flag = "-M" not in flags  # otherwise the digits of -M80 would be read as options
    return click.Option(flags, is_flag=is_flag, hidden=True, expose_value=False, callback=refuse)


command = command_for(shell_grep.TOOL, "grep", _search_piped_input)
command.params += [_refusal(flags, message) for flags, message in _REFUSED.items()]
command.no_args_is_help = True
