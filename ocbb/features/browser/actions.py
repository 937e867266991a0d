"""Carries out one step on an open page."""

import json
import os
import re
import struct

from ocbb.core.context import Image
from ocbb.errors import plural
from ocbb.features import web
from ocbb.features.browser import Step, fields, steps
from ocbb.features.browser.driver import CommandError, Driver
from ocbb.process import Cancel
from ocbb.tools import paging

_TEXT = 20_000  # bytes from one step
_LINE = 1000
_WAIT = 10_000
_MESSAGES = 100
# What model providers accept. An image that one refuses stays in the history, and fails every later request too.
_IMAGE_SIDE, _IMAGE_BYTES = 8000, 3_750_000
_REPEATED_LABEL = re.compile(
    r"""
    ^(?P<parent>(?P<indent>[ ]*)-[ ].*)\n
    (?P=indent)[ ]{2}-[ ]StaticText[ ]"(?P<text>.*)"$
    (?!\n(?P=indent)[ ]{2})  # the text is the parent's only child
    """,
    re.MULTILINE | re.VERBOSE,
)


def perform(driver: Driver, step: Step, cancel: Cancel) -> str | Image:
    target, value = step.target, step.value
    match step.action:
        case "snapshot":
            return _snapshot(driver, step, cancel)
        case "fill":
            return fields.fill(driver, target, value, cancel)
        case "type":
            return fields.type_keys(driver, target, value, cancel)
        case "select":
            return fields.select(driver, target, value, cancel)
        case "evaluate":
            return _evaluated(driver.evaluate(value, cancel))
        case "console":
            return _console(driver, cancel)
        case "screenshot":
            return _screenshot(driver, step, cancel)
    for command in _commands(step):
        driver.send(command, cancel)
    return ""


def _commands(step: Step) -> list[list[str]]:
    """Return the agent-browser commands for a step that has no output."""
    target, value = step.target, step.value
    match step.action:
        case "navigate":
            return [["open", value]]
        case "press":
            return [["focus", target], ["press", value]] if target else [["press", value]]
        case "viewport":
            return [["set", "viewport", *map(str, steps.size(value))]]
        case "device":
            return [["set", "device", value]]
        case "dialog":
            answer, _, text = value.partition(" ")
            return [["dialog", answer.lower(), *filter(None, [text])]]
        case "wait" if target or value:
            condition = [target] if target else ["--fn", f"document.body?.innerText.includes({json.dumps(value)})"]
            return [["wait", *condition, "--timeout", str(step.ms or _WAIT)]]
        case "wait":
            return [["wait", str(step.ms)]]
    return [[step.action, target]]


def _snapshot(driver: Driver, step: Step, cancel: Cancel) -> str:
    tree = driver.send(["snapshot", *(["--selector", step.target] if step.target else [])], cancel)["snapshot"]
    lines = _REPEATED_LABEL.sub(
        lambda match: match["parent"] if _has_label(match["parent"], match["text"]) else match[0], str(tree)
    ).split("\n")
    if step.offset >= len(lines):
        raise CommandError(f"offset {step.offset} is past the end: there are {plural(len(lines), 'line')}.")
    remaining = list(map(_clipped, lines[step.offset :]))
    rows = paging.fit(remaining, paging.finishing(_TEXT, sum(len(line.encode()) + 1 for line in remaining)))
    return paging.page(rows, {}, step.offset, len(rows), len(lines), plural(len(lines), "line")).text


def _has_label(line: str, text: str) -> bool:
    return line.endswith(f"]: {text}") or f' "{text}" [' in line


def _clipped(line: str) -> str:
    """Shorten a long line. Its end is kept, because the ref is there."""
    return line if len(line) <= _LINE else f"{line[: _LINE - 100]}[...]{line[-100:]}"


def _evaluated(answer: dict[str, object]) -> str:
    text = str(answer.get("unserializable") or json.dumps(answer["result"], ensure_ascii=False))
    head = web.head(text, _TEXT)
    return head if len(head) == len(text) else f"{head}\n[Cut: the result has {len(text)} characters.]"


def _console(driver: Driver, cancel: Cancel) -> str:
    """Return what was logged or thrown since the last console step."""
    rows = [f"{message['type']}: {message['text']}" for message in driver.send(["console"], cancel)["messages"]]
    rows += [f"uncaught: {error['text']}" for error in driver.send(["errors"], cancel)["errors"]]
    for log in ("console", "errors"):
        driver.send([log, "--clear"], cancel)
    kept = paging.fit(map(_clipped, reversed(rows[-_MESSAGES:])), _TEXT)[::-1]
    if len(kept) < len(rows):
        kept.insert(0, f"[{plural(len(rows) - len(kept), 'earlier message')} left out.]")
    return "\n".join(kept) or "No new messages."


def _screenshot(driver: Driver, step: Step, cancel: Cancel) -> Image:
    path = os.path.join(driver.folder, "screenshot.png")
    driver.send(["screenshot", *(["--full"] if step.value else filter(None, [step.target])), path], cancel)
    with open(path, "rb") as file:
        data = file.read()
    os.remove(path)
    width, height = struct.unpack(">II", data[16:24])
    if max(width, height) > _IMAGE_SIDE or len(data) > _IMAGE_BYTES:
        about = f"{width}x{height}, {len(data) / 1e6:.1f} MB"
        raise CommandError(f"The picture is too large for a model ({about}). Take one element, or a smaller viewport.")
    return Image("image/png", data)
