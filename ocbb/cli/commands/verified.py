"""`ocbb verified`."""

import os
import sys
import time

import click

from ocbb import invocation
from ocbb.cli import options
from ocbb.errors import OcbbError

_UNFINISHED = "This work is not verified. The turn was interrupted, hit a limit of the client's, or is still running."
_NOT_SEEN = (
    "ocbb's hooks did not see this run. Install them with `ocbb install --host HOST`, and in Codex trust them too. "
    "They keep their record in the cache, so this command needs the same HOME as the client."
)


@click.command("verified", context_settings={"allow_interspersed_args": False})
@click.option("--session", "session_id", help="The client's id of the session, in place of the project's latest.")
@options.as_json
@click.argument("words", metavar="[COMMAND]...", nargs=-1, type=click.UNPROCESSED)
def command(session_id: str | None, as_json: bool, words: tuple[str, ...]) -> None:
    """Fail unless another coding agent's run passed the gates.

    Claude Code, Codex and Gemini CLI exit with 0 even if a gate stayed open. This runs COMMAND, if one is given, and
    then looks at the project's latest session. It exits with 3 if the work is not verified, with 2 if no hook saw the
    run, and with COMMAND's code if that failed.

    \b
    Example:
      ocbb verified claude -p "Fix the failing test"
    """
    import subprocess

    from ocbb.cli import output
    from ocbb.hosts.hooks import session
    from ocbb.threads.entries import EXIT_CODES

    since = time.time() if words else 0
    if words and (code := subprocess.call(words)):
        sys.exit(code if code > 0 else 128 - code)
    result = session.result(os.path.realpath(invocation.cwd()), session_id)
    if not result or result.started < since:
        raise OcbbError(_NOT_SEEN)
    notice = _UNFINISHED if result.status == "unfinished" else result.notice
    if as_json:
        output.json({"session": result.session, "status": result.status, "unmet": result.unmet, "notice": notice})
    else:
        output.text(f"ocbb: {notice or 'No gate is open.'}", sys.stderr)
    sys.exit(EXIT_CODES["succeeded" if result.status == "succeeded" else "unmet"])
