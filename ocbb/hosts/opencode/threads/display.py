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
from ocbb.threads import entries
from ocbb.threads.entries import Patch

# Text from models, files and commands must not move the cursor, retitle the window or reorder what is shown.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_OUTPUT_LINES, _PATCH_LINES, _WIDTH = 10, 40, 240
_LIVE_LINES = 200
_ENDINGS = {"succeeded": "Done", "failed": "Failed", "interrupted": "Interrupted", "unmet": "Gates not met"}


def escape_controls(text: str) -> str:
    """Replace control characters with visible escapes."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))


def write(text: str) -> None:
    """Write to standard output. A closed pipe is ignored, so that it changes neither the turn nor its exit code."""
    try:
        sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def json_line(value: object) -> None:
    """Write a value as one line of JSON. It is ASCII, so that no reader takes U+2028 for the end of a line."""
    write(json.dumps(msgspec.to_builtins(value)) + "\n")


class Readable:
    """Prints each entry that it is called with, for a person to read."""

    def __init__(self) -> None:
        self._colour = (
            sys.stdout.isatty()
            and not invocation.environ().get("NO_COLOR")
            and invocation.environ().get("TERM") != "dumb"
        )
        self._streamed: dict[str, str] = {}
        self._commands: dict[str, entries.Call] = {}  # those that are running
        self._line_open = False
        self._last_call = ""
        self._depth = 0

    def __call__(self, entry: entries.Entry) -> None:
        if isinstance(entry, entries.Delta):
            if not entry.depth:  # several subagents may be writing at once
                self._streamed[entry.id] = self._streamed.get(entry.id, "") + entry.text
                self._stream(entry.text)
            return
        if isinstance(entry, entries.Text) and (shown := self._streamed.pop(entry.id, "")):
            # After a dropped connection the pieces have a gap, and the whole is shown again.
            whole = entry.text.startswith(shown) or len(shown.encode()) > entries.LIMIT
            self._stream(entry.text[len(shown) :] if whole else f"\n{entry.text}")
            self._end_line()
            return
        if isinstance(entry, entries.Output):
            self._output(entry)
            return
        self._end_line()
        self._depth = entry.depth
        self._show(entry)
        if not isinstance(entry, entries.Asked):
            self._last_call = entry.id if isinstance(entry, entries.Call) else ""

    def _output(self, entry: entries.Output) -> None:
        """Print the lines that a running command has finished, up to a limit. Its result brings the rest."""
        before = self._streamed.get(entry.id, "")
        shown = before.count("\n")
        if shown >= _LIVE_LINES or len(before) > entries.LIMIT:
            return
        lines = (before + entry.text).split("\n", _LIVE_LINES)
        self._streamed[entry.id] = "\n".join(lines[:_LIVE_LINES]) + "\n" if lines[_LIVE_LINES:] else before + entry.text
        if finished := lines[shown:-1]:
            self._end_line()
            self._depth = entry.depth
            if self._last_call != entry.id and entry.id in self._commands:  # calls run side by side
                self._call(self._commands[entry.id])
            self._last_call = entry.id
            for line in finished:
                self._print(_shortened(_COLOUR.sub("", line).removesuffix("\r"), 1)[0], "bright_black", indent=2)

    def _end_line(self) -> None:
        if self._line_open:
            self._stream("\n")

    def _stream(self, text: str) -> None:
        """Print part of a line as it arrives."""
        if text:
            write(escape_controls(text))
            self._line_open = not text.endswith("\n")

    def _print(self, text: str, colour: str | None = None, *, indent: int = 0, bold: bool = False) -> None:
        """Print whole lines, indented to the current subagent's depth."""
        for line in escape_controls(text).rstrip("\n").split("\n"):
            if self._colour and (colour or bold):
                line = click.style(line, fg=colour, bold=bold or None)
            write(f"{'  | ' * self._depth}{' ' * indent}{line}\n")

    def _show(self, entry: entries.Entry) -> None:
        match entry:
            case entries.Start():
                model = entry.model + (f" ({entry.variant})" if entry.variant else "")
                self._print(f"Thread {entry.thread}: {entry.agent}, {model}, {entry.mode}", "bright_black")
            case entries.Recorded():
                self._print(f"\nTurn {entry.turn}", bold=True)
            case entries.Prompt():
                lines = [*_shortened(entry.text, _OUTPUT_LINES), *(f"[{name}]" for name in entry.files)]
                lines += [f"[skill {name}]" for name in entry.skills]
                self._print("\n".join(f"> {line}" for line in lines), bold=True)
            case entries.Text():
                self._print(entry.text)
            case entries.Call():
                if entry.kind == "command":
                    self._commands[entry.id] = entry
                self._call(entry)
            case entries.Result():
                self._result(entry)
            case entries.Asked():
                why = {"nobody": ": nobody to ask", "rule": " by a rule", "mode": " by the mode", "user": ""}[entry.by]
                self._print(f"{entry.action} {entry.answer}{why}", "yellow", indent=2)
            case entries.Retry():
                self._print(f"Trying again (attempt {entry.attempt}): {entry.error}", "yellow")
            case entries.Compaction():
                self._print(f"Compaction failed: {entry.error}" if entry.error else "Compacted the context.", "yellow")
            case entries.Notice():
                self._print("\n".join(_shortened(f"Note: {entry.text}", _OUTPUT_LINES)), "yellow")
            case entries.Diff():
                self._diff(entry.patches)
            case entries.Usage():
                self._print(_usage(entry), "bright_black")
            case entries.End():
                self._end(entry)

    def _call(self, entry: entries.Call | entries.Result) -> None:
        head = "$" if entry.kind == "command" else f"* {entry.tool}"
        self._print("\n".join(_shortened(f"{head} {entry.subject}".rstrip(), _OUTPUT_LINES)), "cyan")

    def _result(self, entry: entries.Result) -> None:
        if entry.kind in ("read", "web", "subagent", "edit") and not entry.error and not entry.patches:
            return
        if self._last_call != entry.id:  # calls ran side by side
            self._call(entry)
        self._commands.pop(entry.id, None)
        streamed = self._streamed.pop(entry.id, "")
        unseen = entry.output.removeprefix(streamed[: streamed.rfind("\n") + 1].removesuffix("\n")).lstrip("\n")
        output = _COLOUR.sub("", unseen).removesuffix(f"Exited with code {entry.exit_code}").rstrip()
        for patch in entry.patches:
            self._patch(patch)
        if output and not entry.patches:
            self._print("\n".join(_shortened(output, _OUTPUT_LINES)), "bright_black", indent=2)
        if entry.error:
            self._print("\n".join(_shortened(entry.error, _OUTPUT_LINES)), "red", indent=2)
        elif entry.exit_code is not None:
            self._print(f"exit {entry.exit_code}", "red" if entry.exit_code else "green", indent=2)

    def _patch(self, patch: Patch) -> None:
        self._print(_patch_summary(patch), indent=2)
        _, mark, hunks = patch.patch.partition("\n@@")
        for line in _shortened(mark[1:] + hunks, _PATCH_LINES) if mark else ():
            self._print(line, {"+": "green", "-": "red", "@": "cyan"}.get(line[:1]), indent=2)

    def _diff(self, patches: Sequence[Patch] | None) -> None:
        if patches is None:
            self._print("\nChanges were not recorded.", "bright_black")
        else:
            self._print(f"\nChanged {plural(len(patches), 'file')}" + (":" if patches else "."))
            for patch in patches:
                self._print(_patch_summary(patch), indent=2)

    def _end(self, entry: entries.End) -> None:
        if entry.declined:
            declined = plural(entry.declined, "permission request")
            self._print(f"Declined {declined} for want of a terminal. `--mode auto` would allow that.", "yellow")
        colour = "green" if entry.status == "succeeded" else "red"
        self._print(_ENDINGS[entry.status] + (f": {entry.error}" if entry.error else "."), colour, bold=True)
        for gate in entry.unmet:
            if gate not in (entry.error or ""):
                self._print(f"- {gate}", colour)


def _patch_summary(patch: Patch) -> str:
    return f"{patch.status} {patch.file} (+{patch.additions} -{patch.deletions})"


def _shortened(text: str, most: int) -> list[str]:
    """Return a text's lines, without the middle of a long text or of a long line."""
    lines = text.rstrip("\n").split("\n")
    if len(lines) > most + 1:
        lines = [*lines[: most // 2], f"[... {len(lines) - most} lines ...]", *lines[-(most // 2) :]]
    return [line if len(line) <= _WIDTH else f"{line[: _WIDTH // 2]} [...] {line[-_WIDTH // 2 :]}" for line in lines]


def _usage(usage: entries.Usage) -> str:
    sent = usage.input + usage.cache_read + usage.cache_write
    text = f"Tokens: {sent:,} in ({usage.cache_read:,} cached), {usage.output + usage.reasoning:,} out."
    if usage.context is not None:
        share = (
            f" of {usage.context_limit:,} ({usage.context / usage.context_limit:.0%})" if usage.context_limit else ""
        )
        text += f" Context: {usage.context:,}{share}."
    return text + (f" Cost: ${usage.cost:.4f}." if usage.cost else "")
