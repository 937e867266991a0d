"""Asking the person at the terminal."""

import contextlib
import json
import os
import sys
from collections.abc import Mapping
from typing import Any

from ocbb.hosts.opencode.threads.display import escape_controls
from ocbb.threads.asking import Decision, Field, Form, Permission


def present() -> bool:
    """Tell whether a person can be asked. A background job has a terminal too, but reading it would suspend the job."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    with contextlib.suppress(OSError):
        return sys.platform == "win32" or os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    return True  # not the controlling terminal, so no job control applies


class Terminal:
    """An `Asker` that puts each request to the person at the terminal."""

    def permission(self, request: Permission) -> Decision:
        lines = [f"\nAllow {request.action}?", *(f"  {resource}" for resource in request.resources if resource != "*")]
        for file in request.metadata.get("files") or ():
            if isinstance(file, dict):
                lines.append(str(file.get("patch", "")).rstrip())
        lines += [f"  {key}: {_shown(request.metadata[key])}" for key in ("input", "code") if key in request.metadata]
        always = f", a = always here ({', '.join(request.save)})" if request.save else ""
        answer = _ask("\n".join(lines), f"y = yes{always}, n = no, or say what to do instead: ") or ""
        if answer.lower() in ("y", "yes") or (always and answer.lower() in ("a", "always")):
            return Decision(True, always=answer.lower().startswith("a"))
        return Decision(False, "" if answer.lower() in ("n", "no") else answer)

    def question(self, form: Form) -> Mapping[str, Any] | None:
        answers = {}
        for field in (field for field in form.fields if not field.hidden):
            lines = [f"\n{field.description or field.title or field.key} {field.url}".rstrip()]
            for number, option in enumerate(field.options, 1):
                lines.append(f"  {number}. {option.label}" + (f": {option.description}" if option.description else ""))
            while field.key not in answers:
                if not (answer := _ask("\n".join(lines), f"{_hint(field)} (nothing declines): ")):
                    return None
                try:
                    answers[field.key] = _value(field, answer)
                except ValueError:
                    lines = ["That does not fit."]
        return answers


def _shown(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _hint(field: Field) -> str:
    if not field.options:
        return "y or n" if field.type in ("boolean", "external") else "Your answer"
    hint = "Numbers, with commas" if field.type == "multiselect" else "A number"
    return f"{hint}, or your own words" if field.custom else hint


def _value(field: Field, answer: str) -> object:
    """Convert a typed answer to the field's type. Raises ValueError if it does not fit."""
    if field.type in ("boolean", "external"):
        if answer.lower() not in ("n", "no", "y", "yes"):
            raise ValueError(answer)
        return answer.lower() in ("y", "yes")
    if field.type in ("integer", "number"):
        return int(answer) if field.type == "integer" else float(answer)
    numbered = {str(number): option.value for number, option in enumerate(field.options, 1)}
    picks = [pick.strip() for pick in answer.split(",")] if field.type == "multiselect" else [answer]
    if all(pick in numbered for pick in picks):
        values = [numbered[pick] for pick in picks]
    elif field.custom or not field.options:
        values = [answer]
    else:
        raise ValueError(answer)
    return values if field.type == "multiselect" else values[0]


def _ask(text: str, prompt: str) -> str | None:
    """Print a question and read one line. Returns None if nobody is there."""
    if not present():
        return None
    if sys.platform != "win32":
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)  # keys pressed before the question was shown are no answer to it
    print(escape_controls(f"{text}\n{prompt}"), end="", file=sys.stderr, flush=True)
    return sys.stdin.buffer.readline().decode(errors="replace").strip()
