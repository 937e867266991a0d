"""The table of core tools and optional features. The CLI, the plugin and the MCP server all derive from it.

Each entry is a small function that imports one declaration. So a cold `ocbb tool grep` loads only grep, a feature that
is switched off is never loaded, and mypy and "find references" still see every link.
"""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from ocbb.core.tool import AnyTool
from ocbb.errors import OcbbError

if TYPE_CHECKING:
    from ocbb.config import Config
    from ocbb.core.events import ListenerSpec
    from ocbb.core.feature import Feature, SlashCommand


def _grep() -> AnyTool:
    from ocbb.tools import grep

    return grep.TOOL


def _glob() -> AnyTool:
    from ocbb.tools import glob

    return glob.TOOL


def _code_search() -> AnyTool:
    from ocbb.tools import code_search

    return code_search.TOOL


def _ast_search() -> AnyTool:
    from ocbb.tools import ast_search

    return ast_search.TOOL


def _ast_replace() -> AnyTool:
    from ocbb.tools import ast_replace

    return ast_replace.TOOL


def _read() -> AnyTool:
    from ocbb.tools import read

    return read.TOOL


def _edit() -> AnyTool:
    from ocbb.tools import edit

    return edit.TOOL


def _browser() -> "Feature":
    from ocbb.features import browser

    return browser.FEATURE


def _firecrawl() -> "Feature":
    from ocbb.features import firecrawl

    return firecrawl.FEATURE


def _git() -> "Feature":
    from ocbb.features import git

    return git.FEATURE


def _lsp() -> "Feature":
    from ocbb.features import lsp

    return lsp.FEATURE


def _memory() -> "Feature":
    from ocbb.features import memory

    return memory.FEATURE


def _sessions() -> "Feature":
    from ocbb.features import sessions

    return sessions.FEATURE


def _worktrees() -> "Feature":
    from ocbb.features import worktrees

    return worktrees.FEATURE


CORE: dict[str, Callable[[], AnyTool]] = {
    "grep": _grep,
    "glob": _glob,
    "code_search": _code_search,
    "ast_grep_search": _ast_search,
    "ast_grep_replace": _ast_replace,
    "read": _read,
    "hashline_edit": _edit,
}
# Each name is also the feature's switch in the config, `tools.NAME`.
FEATURES: dict[str, Callable[[], "Feature"]] = {
    "browser": _browser,
    "firecrawl": _firecrawl,
    "git": _git,
    "lsp": _lsp,
    "memory": _memory,
    "sessions": _sessions,
    "worktrees": _worktrees,
}


def core_tools() -> dict[str, AnyTool]:
    return {name: load() for name, load in CORE.items()}


def feature_tools(name: str) -> dict[str, AnyTool]:
    return {tool.name: tool for tool in FEATURES[name]().tools}


def everything() -> dict[str, AnyTool]:
    """Return every tool, whether or not it is switched on or can work here."""
    return _tools_with(FEATURES)


def offered(config: "Config | None", *, in_host: bool) -> dict[str, AnyTool]:
    """Return the tools that a caller gets. A shell passes no config, as the config's switches are for models."""
    features = _switched_on(config)
    if in_host and config and config.tools.git is None and "git" not in features:
        features.append("git")  # the read-only agents have nothing else in place of a shell
    return {
        name: tool
        for name, tool in _tools_with(features).items()
        if (config is None or config.tool_on(name)) and (in_host or not tool.needs_host)
    }


def slash_commands(config: "Config") -> "list[SlashCommand]":
    """Return the slash commands of the features that are switched on."""
    return [command for name in _switched_on(config) for command in FEATURES[name]().commands]


def listeners(config: "Config") -> "list[ListenerSpec]":
    """Return the listeners of the features that are switched on."""
    return [listener for name in _switched_on(config) for listener in FEATURES[name]().listeners]


def find(name: str) -> AnyTool | None:
    """Return the tool of that name, if there is one. A core tool is found without loading any other."""
    return CORE[name]() if name in CORE else everything().get(name)


def named(name: str, among: dict[str, AnyTool] | None = None) -> AnyTool:
    """Return the tool of that name, or raise an error that lists the choices. `among` narrows them."""
    tool = find(name) if among is None else among.get(name)
    if tool is None:
        choices = everything() if among is None else among
        raise OcbbError(f"There is no tool {name!r}. The tools are: {', '.join(choices)}.")
    return tool


def _switched_on(config: "Config | None") -> list[str]:
    """Return the names of the features that the config turns on and that can work here."""
    wanted = [name for name in FEATURES if config is None or config.family_on(name)]
    return [name for name in wanted if FEATURES[name]().is_available()]


def _tools_with(features: Iterable[str]) -> dict[str, AnyTool]:
    tools = core_tools()
    for name in features:
        tools |= feature_tools(name)
    return tools
