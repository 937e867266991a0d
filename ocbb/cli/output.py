"""Printing results. Text goes out as it is, in UTF-8: `click.echo` would strip a file's own escape codes."""

import os
import re
import sys
from typing import TextIO

import click

from ocbb import invocation
from ocbb.core.context import Result

_ROW = re.compile(r"(\d+#[a-z]{4}\|)(.*)", re.DOTALL)


def text(content: str, stream: TextIO | None = None) -> None:
    buffer = (stream or sys.stdout).buffer
    buffer.write(content.encode(errors="backslashreplace") + b"\n")
    buffer.flush()


def json(value: object) -> None:
    import json

    text(json.dumps(value, ensure_ascii=False))


def result(outcome: Result) -> None:
    """Print a tool's result. "No matches", footers and warnings go to standard error, so a pipe gets only results."""
    body = outcome.text.removesuffix(outcome.footer)
    if not body or body.endswith("\0"):  # quiet, or names for `xargs -0`, which must keep their bytes
        sys.stdout.buffer.write(os.fsencode(body))
        sys.stdout.buffer.flush()
    elif not outcome.found:
        text(body, sys.stderr)
    elif _wants_colour():
        click.echo("\n".join(_colour(line, "written" in outcome.data) for line in body.split("\n")))
    else:
        text(body)
    if body != outcome.text:
        text(outcome.footer.removeprefix("\n"), sys.stderr)
    for warning in outcome.warnings:
        text(f"Warning: {warning}", sys.stderr)


def _wants_colour() -> bool:
    variables = invocation.environ()
    return sys.stdout.isatty() and not variables.get("NO_COLOR") and variables.get("TERM") != "dumb"


def _colour(line: str, is_diff: bool) -> str:
    if is_diff:
        return click.style(line, fg={"+": "green", "-": "red", "@": "cyan"}.get(line[:1]))
    if row := _ROW.fullmatch(line):
        return click.style(row[1], fg="green") + row[2]
    return click.style(line, dim=True) if line.startswith(("[", "--", "...")) else click.style(line, fg="magenta")
