"""Checking one file's settings. A mistake is reported and costs only its own value. Nothing is guessed."""

import re
import types
import typing
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET

from ocbb import invocation
from ocbb.config import jsonc
from ocbb.config.types import Config, Section

_PLACEHOLDER = re.compile(r"\{env:([^}]+)\}")
# The host fills in both kinds, so neither may reach it from a repository's file.
_ANY_PLACEHOLDER = re.compile(r"\{(?:env|file):")
DISABLING = tuple(name for name in Config.__struct_fields__ if name.startswith("disabled_"))


def expand(text: str) -> str:
    """Replace each `{env:NAME}`, as OpenCode does in its own config."""
    return _PLACEHOLDER.sub(lambda found: invocation.environ().get(found[1], ""), text)


def suggestion(word: str, known: Iterable[str], likeness: float = 0.7) -> str:
    """Return a sentence that offers the most similar known name, or nothing if none is close."""
    import difflib

    plain = {re.sub("[-_]", "", name.lower()): name for name in known}
    close = difflib.get_close_matches(re.sub("[-_]", "", word.lower()), plain, n=1, cutoff=likeness)
    return f" Did you mean `{plain[close[0]]}`?" if close else ""


class Checker:
    """Collects one file's mistakes, and keeps the usable part of its values. No message quotes a value."""

    def __init__(self, path: str, *, trusted: bool) -> None:
        self._path = path
        self._trusted = trusted
        self.problems: list[str] = []

    def settings(self, text: str) -> dict[str, Any]:
        """Return the usable values, with placeholders left in. Raise OcbbError if the text does not parse."""
        values = jsonc.parse_jsonc(text, self._path, self._object)
        values.pop("$schema", None)
        usable: dict[str, Any] = self._section(values, Config, "")
        return usable

    def _report(self, key: str, words: str) -> None:
        self.problems.append(f"{self._path}: `{key}` {words}")

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        """Build one JSON object, and report its repeated keys."""
        for key, count in Counter(key for key, _ in pairs).items():
            problem = f"{self._path}: `{key}` is given more than once. Only the last counts."
            if count > 1 and problem not in self.problems:
                self.problems.append(problem)
        return dict(pairs)

    def _section(self, values: dict[str, Any], kind: type[Section], prefix: str) -> Any:
        """Return the usable members of a section, or UNSET if it lacks a required one."""
        fields = {field.encode_name: field for field in msgspec.structs.fields(kind)}
        usable: dict[str, Any] = {}
        for key, value in values.items():
            if key not in fields:
                self._report(prefix + key, f"is not a setting.{suggestion(key, fields)}")
            elif value is not None and (checked := self._value(value, fields[key].type, prefix + key)) is not UNSET:
                usable[key] = checked
        missing = next((name for name, field in fields.items() if field.required and name not in usable), None)
        if missing:
            self._report(prefix[:-1], f"needs `{missing}`. It is ignored.")
        return UNSET if missing else usable

    def _value(self, value: Any, kind: Any, key: str) -> Any:
        """Return as much of a value as fits the annotation `kind`, or UNSET if nothing does."""
        options = _options(kind)
        section = next((option for option in options if isinstance(option, type) and issubclass(option, Section)), None)
        inner = {typing.get_origin(option): typing.get_args(option) for option in options}
        if section and isinstance(value, dict):
            return self._section(value, section, f"{key}.")
        if dict in inner and isinstance(value, dict):
            entries = {name: self._value(entry, inner[dict][1], f"{key}.{name}") for name, entry in value.items()}
            return {name: entry for name, entry in entries.items() if entry is not UNSET}
        if tuple in inner and isinstance(value, list):
            items = [self._value(item, inner[tuple][0], f"{key}[{index}]") for index, item in enumerate(value)]
            if key.endswith(".command") and UNSET in items:
                return UNSET  # a command with a word missing is another command
            return [item for item in items if item is not UNSET]
        if tuple in inner and str not in options:
            if key == "threads.models":  # to ignore this list would allow every model
                self._report(key, "must be a list, in brackets. Until it is, no model is allowed.")
                return []
            self._report(key, "must be a list, in brackets. It is ignored.")
            return UNSET
        fault = self._placeholder_fault(value, key) or _type_fault(value, kind)
        if not fault:
            return value
        if bool in options and self._trusted:
            self._report(key, f"{fault} It counts as switched off.")
            return key.endswith(".disabled")
        self._report(key, f"{fault} It is ignored.")
        return UNSET

    def _placeholder_fault(self, value: Any, key: str) -> str | None:
        """Say why a value's placeholders cannot be filled in, if they cannot."""
        if not isinstance(value, str):
            return None
        if not self._trusted and _ANY_PLACEHOLDER.search(value):
            return "has a placeholder, which needs the project to be listed in `trusted_projects`."
        for name in _PLACEHOLDER.findall(value):
            from ocbb import redaction  # compiling its patterns takes longer than all else in loading a config

            if not invocation.environ().get(name):
                return f"needs the environment variable {name}, which is not set."
            # Models' names and the like are shown to people and agents, and sent to providers.
            if redaction.secret_name(name) and not key.startswith(("lsp.", "endpoints.")):
                return f"would show the secret in {name}."
        return None


def _type_fault(value: Any, kind: Any) -> str | None:
    """Say why a value does not fit the annotation `kind`, if it does not."""
    try:
        msgspec.convert(expanded(value), kind, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        literals = (option for option in _options(kind) if typing.get_origin(option) is Literal)
        if choices := [choice for literal in literals for choice in typing.get_args(literal)]:
            return f"must be one of {', '.join(choices)}.{suggestion(str(value), choices)}"
        return f"is not valid: {str(error).replace('Expected', 'expected')}."
    return None


def _options(kind: Any) -> list[Any]:
    """List the plain types that an annotation allows."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is Annotated:
        return _options(arguments[0])
    if origin in (typing.Union, types.UnionType):
        return [option for argument in arguments for option in _options(argument)]
    return [kind]


def expanded(value: Any) -> Any:
    """Fill in the placeholders of every string in a JSON value."""
    if isinstance(value, dict):
        return {key: expanded(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return list(map(expanded, value))
    return expand(value) if isinstance(value, str) else value


def merge(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    """Merge two files' values: objects key by key, and `disabled_*` lists by adding. Otherwise the later wins."""
    merged = dict(earlier)
    for key, value in later.items():
        old = merged.get(key)
        if isinstance(old, dict) and isinstance(value, dict):
            value = merge(old, value)
        elif key in DISABLING and isinstance(old, list) and isinstance(value, list):
            value = list(dict.fromkeys(old + value))
        merged[key] = value
    return merged
