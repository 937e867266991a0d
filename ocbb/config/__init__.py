"""Settings from `ocbb.jsonc` and `oc-blackbytes.jsonc`: the global files, then the project's."""

import re
from typing import Any

import msgspec
from msgspec.structs import replace

from ocbb.config import check, files, repository
from ocbb.config.jsonc import parse_jsonc, read_jsonc, read_text
from ocbb.config.types import NAMESAKES, Config, Endpoints, Families
from ocbb.errors import OcbbError

__all__ = ["Config", "load", "parse_jsonc", "read_jsonc", "read_text", "written"]

_ACTING_TOOLS = (
    *("bash", "execute", "task", "webfetch", "websearch", "codesearch"),
    *("edit", "write", "apply_patch", "hashline_edit", "ast_grep_replace"),
)
_MENTIONS_DISABLED_TOOLS = re.compile(r"(?m)^(?![ \t]*//).*disabled_tools")


def load(project: str) -> tuple[Config, list[str]]:
    """Read the settings that hold in a directory. Also return a sentence about each mistake in the files."""
    values, problems = written(project)
    return _with_reviewed_namesakes(_converted(values)), problems


def written(project: str) -> tuple[dict[str, Any], list[str]]:
    """Merge the usable values of all files, with their placeholders still in. Also return the mistakes."""
    values: dict[str, Any] = {}
    switched_off: dict[str, Any] = {}
    problems = []
    for path, is_global in files.sources(project):
        in_force = _converted(values)
        trusted = is_global or repository.is_trusted(path, in_force)
        checker, text = check.Checker(path, trusted=trusted), None
        try:
            text = read_text(path)
            usable = checker.settings(text)
        except OcbbError as error:
            off, words = _while_broken(text, is_global=is_global)
            switched_off = check.merge(switched_off, off)
            problems.append(f"{error} Until it is corrected, none of it is used, and these are off: {words}.")
            continue
        problems += checker.problems
        if not is_global:
            usable, refusals = repository.restrict(usable, in_force, trusted=trusted)
            problems += [f"{path}: {refusal}" for refusal in refusals]
        values = check.merge(values, usable)
    return check.merge(values, switched_off), problems


def _converted(values: dict[str, Any]) -> Config:
    return msgspec.convert(check.expanded(values), Config, strict=False) if values else Config()


def _with_reviewed_namesakes(config: Config) -> Config:
    """Add `builder` to the agents whose work is reviewed if `build` is among them, and likewise `planner`."""
    listed = config.gates.review_agents
    added = [ours for ours, hosts in NAMESAKES.items() if hosts in listed]
    if config.team != "full" or not added:
        return config
    return replace(config, gates=replace(config.gates, review_agents=(*listed, *added)))


def _while_broken(text: str | None, *, is_global: bool) -> tuple[dict[str, Any], str]:
    """Return the settings that stand in for a file that cannot be used, and their description.

    What the file switched off cannot be known, so whatever it may have switched off stays off.
    """
    off: dict[str, Any] = {
        "disabled_mcps": list(Endpoints.__struct_fields__),
        "tools": dict.fromkeys(Families.__struct_fields__, False),
        "model_fallback": False,
    }
    words = "the remote MCP servers, the optional tools, model fallback"
    if is_global:
        off["threads"] = {"models": []}
        words += ", `ocbb thread`"
    if text is None or _MENTIONS_DISABLED_TOOLS.search(text.replace("\0", "")):
        off["disabled_tools"] = list(_ACTING_TOOLS)
        words += ", and the tools that write, run, delegate or fetch"
    return off, words
