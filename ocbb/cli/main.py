"""The `ocbb` command: its subcommands, and the one place where errors become exit codes."""

import atexit
import gc
import importlib
import os
import signal
import sys
from typing import Any, NoReturn

import click

from ocbb import __version__
from ocbb.cli import commands
from ocbb.cli.repeats import refuse_repeated_options
from ocbb.errors import OcbbError, explain


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        names = (name.removesuffix(".py") for name in os.listdir(commands.__path__[0]) if name.endswith(".py"))
        return sorted(name.replace("_", "-") for name in names if name != "__init__")

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name.replace('-', '_')}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, words = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            refuse_repeated_options(command, words, ctx)
        return name, command, words

    def invoke(self, ctx: click.Context) -> Any:
        """Click would turn both a closed pipe and Ctrl-C into exit code 1, which here means "no match"."""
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


def _fail(message: str) -> NoReturn:
    click.echo(f"Error: {message}", err=True, color=True)
    sys.exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="ocbb")
def cli() -> None:
    """Fast search and safe anchored edits for coding agents.

    \b
    Examples:
      ocbb tool grep -i todo src --output-mode content
      ocbb install    # add the tools to OpenCode
      ocbb mcp        # serve them to an MCP client
    """


def main() -> None:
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
