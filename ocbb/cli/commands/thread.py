"""`ocbb thread`: driving OpenCode v2 threads from a shell."""

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import click

from ocbb import invocation
from ocbb.errors import OcbbError, plural
from ocbb.workspace import printable

if TYPE_CHECKING:
    from ocbb.hosts.opencode.threads.timeline import Sink
    from ocbb.threads.client import Thread, Threads

F = TypeVar("F", bound=Callable[..., Any])


def _combine(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    """Combine several decorators into one."""

    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def _store_option(ctx: click.Context, param: click.Parameter, value: object) -> None:
    """Store an option that every thread command takes, so that no command needs a parameter for it."""
    ctx.meta[f"thread.{param.name}"] = value


def _stored_option(name: str) -> Any:
    """Return the value of an option that `_store_option` stored."""
    return click.get_current_context().meta[f"thread.{name}"]


_STORED: dict[str, Any] = {"expose_value": False, "callback": _store_option}
_common = _combine(
    click.option("--json", is_flag=True, help="Print JSON lines.", **_STORED),
    # Click would check the path from the directory of the shared service.
    click.option(
        "-C", "--directory", type=click.Path(readable=False), default=".", help="Work as if started there.", **_STORED
    ),
    click.option(
        "--server", metavar="URL", help="Use this server (or OCBB_SERVER), with OPENCODE_PASSWORD.", **_STORED
    ),
    click.option("--private", is_flag=True, help="Start a private server even if one is running.", **_STORED),
)
_thread = click.argument("thread")
_prompt = _combine(
    click.argument("prompt", nargs=-1, required=True),
    click.option(
        "-f",
        "--file",
        "files",
        multiple=True,
        type=click.Path(),
        help="Attach a file, an image or its URL; repeatable.",
    ),
    click.option("-s", "--skill", "skills", multiple=True, metavar="NAME", help="Activate a skill; repeatable."),
)
_choices = _combine(
    click.option("-a", "--agent", help="A primary agent."),
    click.option("-m", "--model", metavar="PROVIDER/MODEL", help="By default the agent's, else OpenCode's."),
    click.option("--reasoning", metavar="LEVEL", help="none, minimal, low, medium, high, xhigh, max, or a variant."),
    click.option(
        "--mode",
        type=click.Choice(["accept-edits", "auto", "full"]),
        help="accept-edits (at first) asks before commands and the network; auto allows all that is not denied; "
        "full allows everything.",
    ),
    click.option("--subagents/--no-subagents", default=None, help="Whether the agent may delegate; at first it may."),
    click.option("--timeout", type=float, metavar="SECONDS", help="Interrupt the turn after this long."),
)
_turn = click.option("--turn", type=int, metavar="N", help="This turn alone, counted from 1.")


def _sink() -> "Sink":
    """Return what prints a timeline's entries, as JSON lines or as text."""
    from ocbb.hosts.opencode.threads import display

    return display.json_line if _stored_option("json") else display.Readable()


def _client() -> "Threads":
    """Open the thread client. It is closed when the command ends."""
    # Wherever rich is installed, httpx loads it for a command line of its own, which doubles httpx's import time.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    from ocbb.hosts.opencode.threads import terminal
    from ocbb.threads.client import Threads

    asker = start_private = None
    if invocation.is_remote():
        _require_own_time_zone()
        start_private = _start_over_in_own_process
    elif terminal.present():
        asker = terminal.Terminal()
    threads = Threads(
        _stored_option("directory"),
        server=_stored_option("server"),
        private=_stored_option("private"),
        on_entry=_sink(),
        asker=asker,
        start_private=start_private,
    )
    return click.get_current_context().with_resource(threads)


def _start_over_in_own_process() -> NoReturn:
    """End a command that runs in the shared service, so that its caller runs it."""
    from ocbb.cli import caller

    raise caller.OwnProcessRequired


def _require_own_time_zone() -> None:
    """Leave the command to its caller if that has another time zone, since Python knows only its own process's."""
    callers = invocation.environ().get("TZ")
    with invocation.acting_for(None):
        if callers != invocation.environ().get("TZ"):
            _start_over_in_own_process()


def _prompt_text(words: tuple[str, ...]) -> str:
    """Return the prompt, from its words or from standard input."""
    from ocbb.hosts.opencode.threads.prompts import TEXT_LIMIT

    data = sys.stdin.buffer.read(TEXT_LIMIT + 4) if words == ("-",) else os.fsencode(" ".join(words))
    try:
        return data.decode("utf-8-sig", "strict" if len(data) <= TEXT_LIMIT else "replace")
    except UnicodeDecodeError as error:
        raise OcbbError("The prompt is not UTF-8 text. Convert it to UTF-8.") from error


def _say(text: str, **values: object) -> None:
    """Print the text, or the values if --json was given."""
    from ocbb.hosts.opencode.threads import display

    if _stored_option("json"):
        display.json_line(values)
    else:
        display.write(display.escape_controls(text) + "\n")


def _describe(thread: "Thread", *, where: bool) -> None:
    """Print one line about a thread, with its directory if `where` is set."""
    from ocbb.workspace import printable

    text = f"{thread.id}  {thread.updated.astimezone():%Y-%m-%d %H:%M}  {thread.state:11}  {printable(thread.title)}"
    _say(text + (f"  ({printable(thread.directory)})" if where else ""), type="thread", **thread._asdict())


@click.group("thread")
def command() -> None:
    """Run OpenCode v2 threads from scripts and CI.

    THREAD is an id, or `last` for this directory's latest. A PROMPT of - is read from standard input.

    \b
    A turn's exit code:
      0  success            2  it could not start    130  interrupted
      1  the turn failed    3  gates not met

    \b
    Examples:
      ocbb thread new --mode auto 'Make the tests pass'
      ocbb thread send last 'Now update the docs' -f notes.md
      ocbb thread rewind last --to 1
    """


@command.command()
@_prompt
@click.option("--title", help="By default the model writes one.")
@_choices
@_common
def new(prompt: tuple[str, ...], **options: Any) -> None:
    """Run one turn in a new thread, and wait for it."""
    sys.exit(_client().new(_prompt_text(prompt), **options).exit_code)


@command.command()
@_thread
@_prompt
@_choices
@_common
def send(thread: str, prompt: tuple[str, ...], **options: Any) -> None:
    """Run a thread's next turn, and wait for it.

    The agent, model, reasoning level and mode stay as they were, unless given.
    """
    sys.exit(_client().send(thread, _prompt_text(prompt), **options).exit_code)


@command.command()
@_thread
@_prompt
@_common
def steer(thread: str, prompt: tuple[str, ...], **attached: Any) -> None:
    """Add to a running turn, at its next step."""
    _client().steer(thread, _prompt_text(prompt), **attached)
    _say("The agent gets that at its next step.", steered=True)


@command.command()
@_thread
@_common
def stop(thread: str) -> None:
    """Interrupt a running turn."""
    stopped = _client().stop(thread)
    _say("Stopped the turn." if stopped else "No turn was running.", stopped=stopped)


@command.command()
@_thread
@click.option("--at", type=int, metavar="N", help="The last turn to copy; by default all.")
@click.option("--title", help="The new thread's title.")
@_common
def fork(thread: str, at: int | None, title: str | None) -> None:
    """Copy a thread up to a turn, and print the new id."""
    copy = _client().fork(thread, at=at, title=title)
    _say(copy, thread=copy)


@command.command()
@_thread
@click.option("--to", type=int, required=True, metavar="N", help="The last turn to keep; 0 keeps none.")
@click.option("--keep-files", is_flag=True, help="Rewind the conversation alone.")
@click.option("--force", is_flag=True, help="Also undo all else that changed while the turns ran, whoever changed it.")
@click.option("--dry-run", is_flag=True, help="List the files, and change nothing.")
@_common
def rewind(thread: str, to: int, keep_files: bool, force: bool, dry_run: bool) -> None:
    """Drop later turns, and undo their edits.

    Only what the edit tools wrote is undone; other changed files are listed and left as they are.
    A copy is kept of every file that is overwritten or deleted.
    """
    done = _client().rewind(thread, to, files=not keep_files, force=force, dry_run=dry_run)
    dropped, restored, deleted, left = (
        ("Would drop", "Would restore", "Would delete", "Would leave")
        if dry_run
        else ("Dropped", "Restored", "Deleted", "Left")
    )
    lines = [f"{dropped} {plural(done.turns, 'turn')}."]
    lines += [f"{restored} {printable(file)}" for file in sorted(set(done.restored) - set(done.deleted))]
    lines += [f"{deleted} {printable(file)}" for file in done.deleted]
    lines += [f"{left} {printable(file)} as it is" for file in done.not_restored]
    if done.saved_in:
        lines.append(f"Copies of what was overwritten or deleted are in {done.saved_in}")
    _say("\n".join(lines), **done._asdict())


@command.command()
@_thread
@_common
def compact(thread: str) -> None:
    """Summarise a thread, to free its context."""
    sys.exit(_client().compact(thread).exit_code)


@command.command()
@_thread
@click.argument("title")
@_common
def rename(thread: str, title: str) -> None:
    """Set a thread's title."""
    _client().rename(thread, title)
    _say("Renamed the thread.", title=title)


@command.command()
@_thread
@_common
def discard(thread: str) -> None:
    """Stop a thread and delete it. Its files stay."""
    threads = _client()
    found = threads.info(thread)
    threads.discard(found.id)
    _say(f"Discarded {found.id}: {found.title}", discarded=found.id)


@command.command("list")
@click.option("--all", "everywhere", is_flag=True, help="Those of every directory.")
@click.option("-n", "--limit", type=click.IntRange(min=1), help="Only this many.")
@_common
def list_threads(everywhere: bool, limit: int | None) -> None:
    """List this directory's threads, latest first."""
    found = _client().list(everywhere=everywhere, limit=limit)
    for thread in found:
        _describe(thread, where=everywhere)
    if not found:
        click.echo("No threads.", err=True)


@command.command()
@_common
def skills() -> None:
    """List the skills that --skill can activate here."""
    found = _client().skills()
    width = max((len(skill.id) for skill in found), default=0)
    for skill in found:
        summary = f"{skill.id:{width}}  {' '.join(skill.description.split())}".rstrip()
        _say(summary, type="skill", id=skill.id, name=skill.name, description=skill.description, path=skill.path)
    if not found:
        click.echo("No skills.", err=True)


@command.command()
@_thread
@_turn
@_common
def show(thread: str, turn: int | None) -> None:
    """Print a thread's recorded timeline."""
    threads, sink = _client(), _sink()
    found = threads.info(thread)
    timeline = threads.show(found.id, turn=turn)
    _describe(found, where=True)
    for entry in timeline:
        sink(entry)


@command.command()
@_thread
@_turn
@_common
def diff(thread: str, turn: int | None) -> None:
    """Print what a thread changed, as a patch."""
    from ocbb.hosts.opencode.threads import display

    for patch in _client().diff(thread, turn=turn):
        if _stored_option("json"):
            display.json_line(patch)
            continue
        display.write(display.escape_controls(patch.patch) if sys.stdout.isatty() else patch.patch)
        if not patch.patch:
            click.echo(
                display.escape_controls(f"Warning: {patch.file} was {patch.status}, but has no text patch."), err=True
            )
        elif "\ufffd" in patch.patch:
            click.echo(
                display.escape_controls(f"Warning: {patch.file} may not be UTF-8; if so, its patch is inexact."),
                err=True,
            )
