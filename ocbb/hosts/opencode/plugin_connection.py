"""Answers the requests that the plugin relays from OpenCode: its greeting, tool calls and hooks."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

from ocbb import log, redaction, registry
from ocbb.core import schema, trust
from ocbb.core.context import Context, Project, Result
from ocbb.errors import OcbbError
from ocbb.hashline import style
from ocbb.hosts.opencode import builtins, editing, formatters, ordering, row_style, shell_rules, template, transcript
from ocbb.hosts.opencode.access import HostAccess, Relay, opening, subject_of
from ocbb.hosts.opencode.api import Call, Fields
from ocbb.hosts.opencode.hooks import Handler
from ocbb.hosts.opencode.hosts import Host
from ocbb.hosts.opencode.v1.hooks import V1Hooks
from ocbb.hosts.opencode.v2.api import UNSENT
from ocbb.hosts.opencode.v2.hooks import V2Hooks
from ocbb.process import Cancel

_OTHER_VERSION = (
    "OpenCode loaded the plugin of another version of ocbb. "
    "Run `ocbb install` (with --project for a project's copy), and restart OpenCode."
)


class PluginConnection:
    """The connection to the plugin in one OpenCode process. It serves all of that process's conversations."""

    def __init__(self, host: Host, project: Project, call: Call) -> None:
        self._host = host
        self._project = project
        self._is_other_version = False
        config, self._problems = project.settings
        self._hooks = (V1Hooks if host.version == "v1" else V2Hooks)(host, project, call)
        self.ordering = ordering.Ordering()
        project.part(trust.Trust).runs_commands_unasked = lambda caller: shell_rules.runs_commands_unasked(
            self._hooks.api, self._hooks.workflow, caller
        )
        project.part(trust.Trust).command_rule = lambda caller, command: shell_rules.command_rule(
            self._hooks.api, self._hooks.workflow, caller, command
        )
        # The host keeps its own read, for images, directories and nested instructions.
        self._tools = {name: tool for name, tool in registry.offered(config, in_host=True).items() if name != "read"}
        if anchored := self._tools.pop(editing.ANCHORED, None):
            self._tools |= dict.fromkeys(editing.of(project).names(host), anchored)

    def handle(self, method: str, params: Mapping[str, Any], relay: Relay, cancel: Cancel) -> object:
        match method:
            case "hello":
                self._is_other_version = params.get("protocol") != template.PROTOCOL
                return self._hello()
            case "hook" if self._is_other_version and params["name"] == "before":
                return f"Nothing ran. Stop, and tell the user: {_OTHER_VERSION}"
            case "call":
                return self._call(params, relay, cancel)
            case "delegate" if isinstance(self._hooks, V2Hooks):
                return self._hooks.delegate(params["session"], params["args"], relay, cancel)
            case "hook" if hook := self._hooks.handlers.get(params["name"]):
                with style.using("compact"):
                    return self._hook(params["name"], hook, params["event"], cancel)
        raise OcbbError(f"The plugin sent {method!r}, which this ocbb does not know. Run `ocbb install` again.")

    def recall(self, config: Mapping[str, Any]) -> None:
        self._hooks.recall(config)

    def close(self) -> None:
        self._hooks.dispatcher.close()

    def _hook(self, name: str, hook: Handler, event: Fields, cancel: Cancel) -> object:
        """Answer a hook. The two around a tool call also keep the calls of a step in their order."""
        if name == "after":
            with style.using(self._row_style(event["sessionID"]) if event["tool"] == "read" else "compact"):
                return self.ordering.after(event, hook)
        if name != "before":
            return hook(event)
        answer = self.ordering.before(event, hook, cancel)
        if isinstance(answer, str):
            log.logger().info("refused {}: {}", event.get("tool"), redaction.scrub(answer))
        return answer

    def _row_style(self, session: str | None) -> style.Style:
        """Return the form in which the session's agent is shown the lines of a file."""
        api = self._hooks.api
        return row_style.for_agent(api, self._hooks.workflow, api.caller(session)) if session else "compact"

    def _hello(self) -> object:
        """Describe the tools and the hooks that the plugin is to register."""
        tools = [
            {
                "name": name,
                "description": tool.description,
                "schema": schema.of(tool),
                "permission": "edit" if tool.effect == "write" else name,
                "opening": opening(self._host, tool),
            }
            for name, tool in self._tools.items()
        ]
        notes = {"read": builtins.READ_NOTE} if builtins.anchoring(self._project) else {}
        if isinstance(self._hooks, V2Hooks):  # v1 gets the team's problems later, from its `config` hook
            self._problems = [*self._problems, *self._hooks.workflow.problems]
            self._hooks.unreported = self._problems
        about = {"tools": tools, "notes": notes, "problems": self._problems, "unsent": UNSENT}
        about["schemas"] = builtins.schemas(self._host, self._project)
        if self._is_other_version:  # The plugin of 0.1.0 needs `restricted` to get as far as showing the refusal.
            about |= {"problems": [_OTHER_VERSION], "restricted": []}
        return {**about, "notices": ordering.EVENTS, **self._hooks.hello()}

    def _call(self, params: Mapping[str, Any], relay: Relay, cancel: Cancel) -> object:
        """Run one of ocbb's tools under the host's permission rules, and return its result in the host's shape."""
        host, name, values = self._host, params["tool"], params["args"]
        tool = self._tools.get(name) or registry.named(name)
        arguments = tool.parse(values)
        access = HostAccess(host, relay, lambda: editing.of(self._project).check_rewrite(name))
        if name == editing.EDIT:
            editing.of(self._project).check(host, values)
        access.use(tool, arguments)
        context = Context(self._project, access, cancel, for_model=True)
        if session := params.get("session"):
            context = context._replace(host=self._hooks.api, caller=self._hooks.api.caller(session))
        if not tool.is_read_only:
            context = context._replace(format=self._formatter(params, context))
        with style.using(self._row_style(session)):
            result = tool.call(arguments, context)
        # Under v2's `opencode run` a plugin cannot reach the user, so the model is told as well, once.
        problems, self._problems = self._problems, []
        if problems:
            warnings = [*result.warnings, *(f"ocbb's config: {problem}" for problem in problems)]
            result = result._replace(warnings=warnings)
        if result.changes and name != editing.EDIT and session:
            transcript.show(self._hooks.api, session, params.get("message", ""), result.changes)
        metadata = self._metadata(result, values)
        title = ", ".join(self._project.workspace.label(change.entry) for change in result.changes[:5])
        images = [(image.mime, f"data:{image.mime};base64,{image.base64}") for image in result.images]
        return self._hooks.result(title or subject_of(arguments), result.full_text, metadata, images)

    def _formatter(self, params: Mapping[str, Any], context: Context) -> Callable[[str], list[str]]:
        """Return the function that runs the user's formatters on a file that a call has written."""
        host = self._host
        setting = functools.cache(lambda: params["formatter"] if "formatter" in params else formatters.configured(host))

        def format_file(path: str) -> list[str]:
            trusted = setting() is not None and trust.for_call(context)
            return formatters.run(host, setting(), path, context.cancel, trusted=trusted)

        return format_file

    def _metadata(self, result: Result, values: Mapping[str, Any]) -> dict[str, Any]:
        """Return what the host's user interface shows of a result. The model is not sent this."""
        host = self._host
        # The text is already bounded, and says so itself; this keeps the host from cutting it again.
        metadata: dict[str, Any] = {"truncated": result.data.get("next_offset") is not None}
        if result.changes:
            metadata |= host.edit_metadata(result.changes, titled=host.path_argument in values)
            metadata["paths"] = [path for change in result.changes for path in change.touched]
        elif "total" in result.data:
            metadata |= {"matches": result.data["total"], "count": result.data["total"]}
        return metadata
