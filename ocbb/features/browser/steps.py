"""Checks every step before any of them runs."""

import re

from ocbb.errors import OcbbError
from ocbb.features import web
from ocbb.features.browser import Step

_MAX_STEPS = 50
_LONGEST_VALUE = 200_000
_LONGEST_TYPED = 2000
_LARGEST_SIDE = 4000
# The fields that each action accepts.
_TAKES = {
    "navigate": "value",
    "snapshot": "target offset",
    "click": "target",
    "fill": "target value",
    "type": "target value",
    "select": "target value",
    "hover": "target",
    "press": "value target",
    "wait": "target value ms",
    "evaluate": "value",
    "console": "",
    "viewport": "value",
    "device": "value",
    "screenshot": "target value",
    "dialog": "value",
    "close": "",
}
_NEED_TARGET = ("click", "fill", "type", "select", "hover")
_NEED_VALUE = ("navigate", "type", "press", "evaluate", "viewport", "device", "dialog")
_REQUIRED_BY = {"target": _NEED_TARGET, "value": _NEED_VALUE}
_KEY = (
    r"(?:(?:control|ctrl|shift|alt|meta|cmd)\+)*"
    r"(?:.|enter|tab|escape|backspace|delete|space|home|end|pageup|pagedown|arrow(?:up|down|left|right))"
)
_FORMS = {
    "press": (_KEY, "one character or a key such as Enter, Tab, Escape, ArrowDown or Control+a"),
    "viewport": (r"[0-9]{2,4} ?x ?[0-9]{2,4}", "a size such as 1280x720"),
    "screenshot": ("(?:full)?", "`full`, or nothing"),
    "dialog": (r"dismiss|accept(?: .*)?", "accept, dismiss, or for a prompt `accept TEXT`"),
}


def checked(steps: tuple[Step, ...]) -> list[Step]:
    if not 0 < len(steps) <= _MAX_STEPS:
        raise OcbbError(f"Give from 1 to {_MAX_STEPS} steps.")
    found = []
    for number, step in enumerate(steps, 1):
        try:
            found.append(_checked(step))
        except OcbbError as error:
            raise OcbbError(f"Step {number} ({step.action}): {error} No step was run.") from error
    return found


def size(value: str) -> list[int]:
    return [int(side) for side in value.lower().split("x")]


def _checked(step: Step) -> Step:
    takes, value, target = _TAKES[step.action].split(), step.value, step.target.strip()
    for field in ("target", "value", "ms", "offset"):
        if step.action in _REQUIRED_BY.get(field, ()) and not getattr(step, field):
            raise OcbbError(f"It needs a {field}.")
        if getattr(step, field) and field not in takes:
            raise OcbbError(f"It takes no {field}; it takes {', '.join(takes) or 'nothing'}.")
    longest = _LONGEST_TYPED if step.action == "type" else _LONGEST_VALUE
    if max(len(value), len(target)) > longest:
        raise OcbbError(f"The limit is {longest} characters.")
    if (form := _FORMS.get(step.action)) and not re.fullmatch(form[0], value, re.IGNORECASE):
        raise OcbbError(f"Its value must be {form[1]}.")
    if step.action == "viewport" and max(size(value)) > _LARGEST_SIDE:
        raise OcbbError(f"A side may be {_LARGEST_SIDE} at most.")
    if step.action in ("wait", "screenshot") and target and value:
        raise OcbbError("Give a target or a value, not both.")
    if step.action == "wait" and not (target or value or step.ms):
        raise OcbbError("It needs a target, a text in value, or ms.")
    if step.target and not re.match(r"[^-+0-9]", target):
        raise OcbbError(f"{target[:100]!r} is neither a ref nor a CSS selector.")
    if ref := re.fullmatch(r"(?:@|ref=)?(e[0-9]+)", target):
        if step.action == "snapshot":
            raise OcbbError("Its target must be a CSS selector.")
        target = f"@{ref[1]}"
    return Step(step.action, target, web.address(value) if step.action == "navigate" else value, step.ms, step.offset)
