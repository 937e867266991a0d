"""The name under which a host offers the anchored edit tool.

Both terminal UIs draw a diff for a tool named `edit`, so by default the tool takes that name. Whatever the user set
for either name has to keep its effect, and that decides the exceptions here.
"""

import contextlib
import functools
import json
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ocbb import dirs, invocation
from ocbb.core.context import Project
from ocbb.errors import OcbbError
from ocbb.hosts.opencode import settings
from ocbb.hosts.opencode.hosts import Host, Rule
from ocbb.hosts.opencode.permissions import denies

ANCHORED = "hashline_edit"
EDIT = "edit"
_QUOTED_EDIT = re.compile(r"""["'`]edit["'`]""")
_QUOTED_PATCH = re.compile(r"""["'`](apply_)?patch["'`]""")
# These find the files that they change, so a plugin cannot tell those from a call's arguments.
_REWRITING_TOOLS = ("ast_grep_replace", "lsp_rename")
# A key that names files, with a value, at any depth of a call's JSON. Quotes inside text are escaped, so do not match.
_FILE_ARGUMENT = re.compile(r'(?i)(?<!\\)"(files?|file_?path|path|rename|to)": (?!null|""|\[\])')
# ocbb's own plugin has the first, and the hooks that it generates have the second.
_KNOWS_BOTH_NAMES = ("ocbb.claims", "EDIT_NAMES")


class EditTool:
    """Decides under which names the anchored edit tool is offered in one project."""

    def __init__(self, project: Project) -> None:
        self._project = project

    @functools.cached_property
    def replaces_edit(self) -> bool:
        """Whether the tool is offered as `edit`.

        It is not if the user turned off one of the two names and so wants the other tool, or has a plugin that
        watches only `hashline_edit` and would miss every edit.
        """
        config = self._project.config
        if not (config.replace_edit and config.tool_on(ANCHORED) and config.tool_on(EDIT)):
            return False
        user = settings.read(self._project.workspace.root)
        if any(_denies_by_name(rules) for rules in (user.rules, *(agent.rules for agent in user.agents.values()))):
            return False
        return not any("hashline" in text and not _QUOTED_EDIT.search(text) for text in self._plugins)

    def names(self, host: Host) -> list[str]:
        """Return the names to register. v1 gives newer GPT models no tool named `edit`, so there it needs both."""
        if not self.replaces_edit:
            return [ANCHORED]
        return [EDIT, ANCHORED] if host.version == "v1" else [EDIT]

    def check(self, host: Host, arguments: Mapping[str, Any]) -> None:
        """Refuse a call to `edit` whose files a user's plugin cannot see where the host's own tool has them."""
        key = host.path_argument
        watched = any(_QUOTED_EDIT.search(text) for text in self._plugins)
        if watched and not _names_one_file(arguments, key):
            raise OcbbError(
                f"Nothing was written. A plugin of the user's checks each edit by its `{key}` argument, so edit one "
                f"file in each call and name it as `{key}`. To move a file, use the shell."
            )

    def check_rewrite(self, tool: str) -> None:
        """Refuse a write by a rewriting tool if a user's plugin checks each edit and does not know that tool."""
        if tool in _REWRITING_TOOLS and self._would_bypass(_QUOTED_EDIT, tool):
            raise OcbbError(
                f"Nothing was written. A plugin of the user's checks each edit and does not know {tool}. "
                "Make these changes by editing each file."
            )

    @property
    def keeps_patch(self) -> bool:
        """Whether models that get the host's patch tool must keep to it, because a user's plugin checks its calls."""
        return self._would_bypass(_QUOTED_PATCH, ANCHORED)

    def _would_bypass(self, watched: re.Pattern[str], tool: str) -> bool:
        """Return whether a plugin that can block calls names the watched tool of the host, and not `tool`."""
        return any("execute.before" in text and watched.search(text) and tool not in text for text in self._plugins)

    @functools.cached_property
    def _plugins(self) -> list[str]:
        """The source of the local plugins that may watch a tool by its name."""
        folders = [dirs.opencode_config(), *filter(None, [invocation.environ().get("OPENCODE_CONFIG_DIR")])]
        folders += [os.path.join(folder, ".opencode") for folder in dirs.ancestors(self._project.workspace.root)]
        paths = []
        for folder in (os.path.join(parent, name) for parent in folders for name in ("plugins", "plugin")):
            with contextlib.suppress(OSError):
                for entry in os.scandir(folder):
                    paths += [entry.path, os.path.join(entry.path, "index.ts")]
        texts = []
        for path in paths:
            if path.endswith((".ts", ".js")) and os.path.isfile(path):
                with contextlib.suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
                    texts.append(file.read())
        return [text for text in texts if "execute." in text and not any(mark in text for mark in _KNOWS_BOTH_NAMES)]


@functools.cache
def of(project: Project) -> EditTool:
    """Return the project's `EditTool`. It is made once, because the host registers a plugin's tools once."""
    return EditTool(project)


def _names_one_file(arguments: Mapping[str, Any], key: str) -> bool:
    """Return whether the argument `key` is the only place in the call that names a file."""
    others = {name: value for name, value in arguments.items() if name != key}
    return bool(arguments.get(key)) and not _FILE_ARGUMENT.search(json.dumps(others))


def _denies_by_name(rules: Sequence[Rule]) -> bool:
    return denies([rule for rule in rules if rule.permission != "*"], ANCHORED)
