"""The `ocbb` command: its subcommands, and the one place where errors become exit codes."""

import atexit
import gc
import os
import signal
import sys
from collections import Counter
from collections.abc import Sequence
from typing import Any, NoReturn

import click

from ocbb import __version__
from ocbb.cli import commands
from ocbb.errors import OcbbError, explain


class _Commands(click.Group):
    """The top-level group, which loads its subcommands from the table on demand."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(commands.COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return commands.find(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the commands under their groups' headings, with all the summaries in one column."""
        width = max(map(len, commands.COMMANDS))
        for heading, group in commands.COMMAND_GROUPS.items():
            loaded = {name: load() for name, load in group.items()}
            rows = [
                (name.ljust(width), command.get_short_help_str(2 * formatter.width))
                for name, command in loaded.items()
                if not command.hidden
            ]
            with formatter.section(heading):
                formatter.write_dl(rows)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, words = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            _refuse_repeated_options(command, words, ctx)
        return name, command, words

    def invoke(self, ctx: click.Context) -> Any:
        """Run the command, and turn its failure into a message and an exit code.

        Click would turn both a closed pipe and Ctrl-C into exit code 1, which here means that nothing matched.
        """
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            sys.exit(0)
        except KeyboardInterrupt:
            sys.exit(130)
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except (OcbbError, OSError) as error:
            _fail(explain(error))
        except MemoryError:
            _fail("ocbb ran out of memory. Give it less at once, such as a narrower pattern or path.")
        except Exception as error:
            from ocbb import log

            _fail(log.bug(error))


def _refuse_repeated_options(command: click.Command, words: Sequence[str], parent: click.Context) -> None:
    """Refuse an option that a command or its subcommands get twice, where Click would silently keep the last value."""
    context = command.context_class(command, parent=parent, resilient_parsing=True, **command.context_settings)
    _, rest, order = command.make_parser(context).parse_args(list(words))
    for option, times in Counter(order).items():
        if times > 1 and isinstance(option, click.Option) and _keeps_one_value(option):
            names = "/".join([max(option.opts, key=len), *option.secondary_opts[:1]])
            raise click.UsageError(f"{names} is given {times} times, and takes one value. Give it once.")
    if isinstance(command, click.Group) and rest and (subcommand := command.get_command(context, rest[0])):
        _refuse_repeated_options(subcommand, rest[1:], context)


def _keeps_one_value(option: click.Option) -> bool:
    is_plain_switch = option.is_flag and not option.secondary_opts
    return not (option.multiple or option.count or is_plain_switch)


def _fail(message: str) -> NoReturn:
    click.echo(f"Error: {message}", err=True, color=True)
    sys.exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="ocbb")
def cli() -> None:
    """Fast search and safe anchored edits for coding agents.

    \b
    Examples:
      ocbb grep -i todo src
      ocbb install    # add the tools to OpenCode
      ocbb mcp        # serve them to an MCP client
    """


def main() -> None:
    if sys.stdout is None:
        _fail("Standard output is closed. To discard the output, send it to the null device instead.")
    try:
        os.getcwd()
    except FileNotFoundError:
        _fail("The working directory no longer exists. Change to one that does.")
    # As an exception, a termination stops child programs and rolls back a half-made edit.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # So does a closed terminal, unless `nohup` has said to ignore that.
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, signal.getsignal(signal.SIGTERM))
    # Imports make objects by the thousand and no garbage. Collecting among them would cost a tenth of a search.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    cli(prog_name="ocbb", windows_expand_args=False)
