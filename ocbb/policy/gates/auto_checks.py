"""Runs the checks that the user listed in `auto_checks`. No other command is ever run by the gates."""

from collections.abc import Sequence

from msgspec.structs import replace

from ocbb import invocation, process, redaction
from ocbb.core.events import ToolOutcome
from ocbb.errors import CancelledError, OcbbError
from ocbb.policy.gates import exit_codes, reports
from ocbb.policy.gates.quality import Script
from ocbb.policy.gates.record import CheckRun

SECONDS = 300  # the time limit for one command
_EXCERPT_LINES = 10


def is_due(script: Script, record: Sequence[CheckRun], contents: str) -> bool:
    """Whether one of a command's checks has no result yet on these contents."""
    ended = [run for run in record if run.contents == contents and run.code is not None]
    return any(not any(run.covers(CheckRun(check, "", 0, "")) for run in ended) for check in script.all_checks)


def run(
    command: str, script: Script, directory: str, cancel: process.Cancel
) -> tuple[ToolOutcome, list[exit_codes.Exit] | None]:
    """Run a command as an agent's shell would. One that cannot start, or runs out of time, has no exit code."""
    shell = next(process.installed("bash"), "sh")
    merged = f"exec 2>&1\n{command}"
    probe, variables = exit_codes.start(merged, script.programs, invocation.environ())
    try:
        environment = {**invocation.environ(), **variables}
        done = process.run([shell, "-c", merged], seconds=SECONDS, cwd=directory, env=environment, cancel=cancel)
        outcome = ToolOutcome(done.out.decode(errors="replace"), exit_code=done.code)
    except CancelledError:
        raise
    except OcbbError:
        outcome = ToolOutcome("")
    finally:
        exits = exit_codes.finish(probe)
    return outcome, exits


def with_excerpts(runs: Sequence[CheckRun], outcome: ToolOutcome) -> list[CheckRun]:
    """Add the end of the output to each failure, since the agent has not seen it."""
    lines = [line for line in reports.plain(outcome.text).splitlines() if line][-_EXCERPT_LINES:]
    excerpt = tuple(map(redaction.scrub, lines))
    return [replace(run, excerpt=excerpt) if run.code else run for run in runs]
