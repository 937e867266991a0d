"""A timeline as a person reads it, and as JSON lines."""

import json
import os
import re
import sys
from collections.abc import Sequence

import click
import msgspec

from ocbb import invocation
from ocbb.errors import plural
from ocbb.hosts.opencode.v2.wire import Patch
from ocbb.threads import entries as e

# Text from models, files and commands must not move the cursor, retitle the window or reorder what is shown.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_OUTPUT_LINES, _PATCH_LINES, _WIDTH = 10, 40, 240
_ENDINGS = {"succeeded": "Done", "failed": "Failed", "interrupted": "Interrupted", "unmet": "Gates not met"}


def harmless(text: str) -> str:
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))


def write(text: str) -> None:
    """A closed pipe must not end the turn, nor turn its exit code into success."""
    try:
        sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def json_line(value: object) -> None:
    """ASCII only, so that no reader takes U+2028 for the end of a line."""
    write(json.dumps(msgspec.to_builtins(value)) + "\n")


class Readable:
    def __init__(self) -> None:
        self._colour = (
            sys.stdout.isatty()
            and not invocation.environ().get("NO_COLOR")
            and invocation.environ().get("TERM") != "dumb"
        )
        self._streamed: dict[str, str] = {}
        self._line_open = False
        self._last_call = ""
        self._depth = 0

    def __call__(self, entry: e.Entry) -> None:
        if isinstance(entry, e.Delta):
            if not entry.depth:  # several subagents may be writing at once
                self._streamed[entry.id] = self._streamed.get(entry.id, "") + entry.text
                self._flow(entry.text)
            return
        if isinstance(entry, e.Text) and (shown := self._streamed.pop(entry.id, "")):
            # After a dropped connection the pieces have a gap, and the whole is shown again.
            whole = entry.text.startswith(shown) or len(shown.encode()) > e.LIMIT
            self._flow(entry.text[len(shown) :] if whole else f"\n{entry.text}")
            self._end_line()
            return
        self._end_line()
        self._depth = entry.depth
        self._show(entry)
        if not isinstance(entry, e.Asked):
            self._last_call = entry.id if isinstance(entry, e.Call) else ""

    def _end_line(self) -> None:
        if self._line_open:
            self._flow("\n")

    def _flow(self, text: str) -> None:
        if text:
            write(harmless(text))
            self._line_open = not text.endswith("\n")

    def _say(self, text: str, colour: str | None = None, *, indent: int = 0, bold: bool = False) -> None:
        for line in harmless(text).rstrip("\n").split("\n"):
            if self._colour and (colour or bold):
                line = click.style(line, fg=colour, bold=bold or None)
            write(f"{'  | ' * self._depth}{' ' * indent}{line}\n")

    def _show(self, entry: e.Entry) -> None:
        match entry:
            case e.Start():
                model = entry.model + (f" ({entry.variant})" if entry.variant else "")
                self._say(f"Thread {entry.thread}: {entry.agent}, {model}, {entry.mode}", "bright_black")
            case e.Recorded():
                self._say(f"\nTurn {entry.turn}", bold=True)
            case e.Prompt():
                lines = [*_ends(entry.text, _OUTPUT_LINES), *(f"[{name}]" for name in entry.files)]
                self._say("\n".join(f"> {line}" for line in lines), bold=True)
            case e.Text():
                self._say(entry.text)
            case e.Call():
                self._call(entry)
            case e.Result():
                self._result(entry)
            case e.Asked():
                why = {"nobody": ": nobody to ask", "rule": " by a rule", "mode": " by the mode", "user": ""}[entry.by]
                self._say(f"{entry.action} {entry.answer}{why}", "yellow", indent=2)
            case e.Retry():
                self._say(f"Trying again (attempt {entry.attempt}): {entry.error}", "yellow")
            case e.Compaction():
                self._say(f"Compaction failed: {entry.error}" if entry.error else "Compacted the context.", "yellow")
            case e.Notice():
                self._say("\n".join(_ends(f"Note: {entry.text}", _OUTPUT_LINES)), "yellow")
            case e.Diff():
                self._diff(entry.patches)
            case e.Usage():
                self._say(_usage(entry), "bright_black")
            case e.End():
                self._end(entry)

    def _call(self, entry: e.Call | e.Result) -> None:
        head = "$" if entry.kind == "command" else f"* {entry.tool}"
        self._say("\n".join(_ends(f"{head} {entry.subject}".rstrip(), _OUTPUT_LINES)), "cyan")

    def _result(self, entry: e.Result) -> None:
        if entry.kind in ("read", "web", "subagent", "edit") and not entry.error and not entry.patches:
            return
        if self._last_call != entry.id:  # calls ran side by side
            self._call(entry)
        output = _COLOUR.sub("", entry.output).removesuffix(f"Exited with code {entry.exit_code}").rstrip()
        for patch in entry.patches:
            self._patch(patch)
        if output and not entry.patches:
            self._say("\n".join(_ends(output, _OUTPUT_LINES)), "bright_black", indent=2)
        if entry.error:
            self._say("\n".join(_ends(entry.error, _OUTPUT_LINES)), "red", indent=2)
        elif entry.exit_code is not None:
            self._say(f"exit {entry.exit_code}", "red" if entry.exit_code else "green", indent=2)

    def _patch(self, patch: Patch) -> None:
        self._say(_counted(patch), indent=2)
        _, mark, hunks = patch.patch.partition("\n@@")
        for line in _ends(mark[1:] + hunks, _PATCH_LINES) if mark else ():
            self._say(line, {"+": "green", "-": "red", "@": "cyan"}.get(line[:1]), indent=2)

    def _diff(self, patches: Sequence[Patch] | None) -> None:
        if patches is None:
            self._say("\nChanges were not recorded.", "bright_black")
        else:
            self._say(f"\nChanged {plural(len(patches), 'file')}" + (":" if patches else "."))
            for patch in patches:
                self._say(_counted(patch), indent=2)

    def _end(self, entry: e.End) -> None:
        if entry.declined:
            declined = plural(entry.declined, "permission request")
            self._say(f"Declined {declined} for want of a terminal. `--mode auto` would allow that.", "yellow")
        colour = "green" if entry.status == "succeeded" else "red"
        self._say(_ENDINGS[entry.status] + (f": {entry.error}" if entry.error else "."), colour, bold=True)
        for gate in entry.unmet:
            if gate not in (entry.error or ""):
                self._say(f"- {gate}", colour)


def _counted(patch: Patch) -> str:
    return f"{patch.status} {patch.file} (+{patch.additions} -{patch.deletions})"


def _ends(text: str, most: int) -> list[str]:
    lines = text.rstrip("\n").split("\n")
    if len(lines) > most + 1:
        lines = [*lines[: most // 2], f"[... {len(lines) - most} lines ...]", *lines[-(most // 2) :]]
    return [line if len(line) <= _WIDTH else f"{line[: _WIDTH // 2]} [...] {line[-_WIDTH // 2 :]}" for line in lines]


def _usage(usage: e.Usage) -> str:
    sent = usage.input + usage.cache_read + usage.cache_write
    text = f"Tokens: {sent:,} in ({usage.cache_read:,} cached), {usage.output + usage.reasoning:,} out."
    if usage.context is not None:
        share = (
            f" of {usage.context_limit:,} ({usage.context / usage.context_limit:.0%})" if usage.context_limit else ""
        )
        text += f" Context: {usage.context:,}{share}."
    return text + (f" Cost: ${usage.cost:.4f}." if usage.cost else "")
