"""Putting text into form fields.

agent-browser reports success on any element: it empties a read-only field, and text meant for a heading lands in
whichever field had the focus. So the element is examined before, and its value after.
"""

import json
from importlib import resources

from ocbb.features.browser.driver import CommandError, Driver
from ocbb.process import Cancel

_TYPED = ("editable", "textarea", "text", "search", "email", "url", "tel", "password", "number")
_PICKED = ("date", "time", "datetime-local", "month", "week", "color", "range")  # these ignore inserted text
_FIELD = 'window[Symbol.for("ocbb.field")]'
_SET_VALUE_SCRIPT = """{ const field = %s
Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(field, %s)
for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true })) }"""


def fill(driver: Driver, target: str, text: str, cancel: Cancel) -> str:
    kind = _examine(driver, target, (*_TYPED, *_PICKED), "a text field", cancel)
    if kind in _PICKED:
        driver.evaluate(_SET_VALUE_SCRIPT % (_FIELD, json.dumps(text)), cancel)
    elif kind == "editable":
        driver.evaluate(f"getSelection().selectAllChildren({_FIELD})", cancel)
        driver.send(["keyboard", "inserttext", text] if text else ["press", "Delete"], cancel)
        return ""
    else:
        driver.send(["fill", target, text], cancel)
    try:
        value = str(driver.send(["get", "value", target], cancel)["value"])
    except CommandError:  # the page has answered the input by replacing the field
        return ""
    if text and not value:
        raise CommandError(f"{target} did not take the text, and is empty. Check the format that it needs.")
    return (
        "" if value == text or kind == "password" else f"The field holds {json.dumps(value[:300], ensure_ascii=False)}."
    )


def type_keys(driver: Driver, target: str, text: str, cancel: Cancel) -> str:
    _examine(driver, target, _TYPED, "a field to type in; for a date or a colour, use fill", cancel)
    # agent-browser takes a text such as `--clear` for an option, but not its halves.
    for piece in (text[0], text[1:]) if text.startswith("--") else (text,):
        driver.send(["type", target, piece], cancel)
    return ""


def select(driver: Driver, target: str, option: str, cancel: Cancel) -> str:
    _examine(driver, target, ("select",), "a <select>; click it, then click the option", cancel)
    driver.send(["select", target, option], cancel)
    return ""


def _examine(driver: Driver, target: str, kinds: tuple[str, ...], wanted: str, cancel: Cancel) -> str:
    """Focus the target, check that it is an editable field of one of the `kinds`, and return its kind."""
    driver.evaluate(resources.files(__package__).joinpath("inspect.js").read_text(encoding="utf-8") + ";0", cancel)
    try:
        driver.send(["focus", target], cancel)
    finally:
        found = driver.evaluate('window[Symbol.for("ocbb")]?.()', cancel)["result"]
    if not found:
        return ""
    if found["kind"] not in kinds:
        raise CommandError(f"{target} ({found['kind']}) is not {wanted}.")
    if found["locked"] or not found["focused"]:
        raise CommandError(f"{target} is read-only, disabled or hidden.")
    return str(found["kind"])
