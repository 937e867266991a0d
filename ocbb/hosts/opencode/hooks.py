"""Answers the hooks that the plugin relays from OpenCode, as far as v1 and v2 have them in common."""

import abc
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Generic, TypeVar

from ocbb import registry
from ocbb.core.context import Project
from ocbb.core.dispatcher import Dispatcher
from ocbb.core.events import Ending, ListenerSpec, ToolCall, ToolOutcome
from ocbb.core.host import Caller
from ocbb.errors import OcbbError
from ocbb.hosts.opencode import builtins, editing, equivalents, settings, web_rules
from ocbb.hosts.opencode.api import Edit, Fields, PluginApi
from ocbb.hosts.opencode.failover import Failover, ModelFailure
from ocbb.hosts.opencode.hints import Hints
from ocbb.hosts.opencode.hosts import Rule
from ocbb.hosts.opencode.models import parameters
from ocbb.hosts.opencode.models.model import Model
from ocbb.hosts.opencode.permissions import denies
from ocbb.hosts.opencode.prose import shorten, texts
from ocbb.hosts.opencode.settings import Settings
from ocbb.hosts.opencode.team import capabilities, commands
from ocbb.hosts.opencode.workflow import Workflow, with_resources
from ocbb.policy import catalog as policy

A = TypeVar("A", bound=PluginApi)
Handler = Callable[[Fields], object]
_PATCH_TOOLS = ("apply_patch", "patch")


class Hooks(abc.ABC, Generic[A]):
    """Translates between OpenCode's hooks and the dispatcher, and applies the team's and the models' settings.

    A handler takes the event that the plugin relays. Most answer with edits to the host's object, or with a refusal.
    """

    def __init__(self, project: Project, api: A) -> None:
        self.project = project
        self.api = api
        self.dispatcher = Dispatcher(project, api, self._listeners)
        self._user: Settings | None = None
        # The sessions whose next request follows from the agent's own doing, and not from a person's message.
        self.agent_initiated: set[str] = set()
        self._waiting_commands: dict[str, ToolCall] = {}  # by id: the allowed commands whose shell has not started

    def recall(self, config: Fields) -> None:
        """Use the config that the host has reported, in place of reading its files."""
        self._user = settings.parse(config)
        for name in ("workflow", "failover"):
            vars(self).pop(name, None)

    @functools.cached_property
    def workflow(self) -> Workflow:
        return Workflow(self.project, self._user or settings.read(self.api.host.directory))

    @functools.cached_property
    def failover(self) -> Failover:
        return Failover(self.workflow, self.api)

    @property
    @abc.abstractmethod
    def handlers(self) -> Mapping[str, Handler]:
        """The handler for each hook, by the name under which the plugin relays it."""

    @abc.abstractmethod
    def hello(self) -> Fields:
        """Return what the plugin needs to know before it registers anything."""

    @abc.abstractmethod
    def result(self, title: str, text: str, metadata: Fields, images: list[tuple[str, str]]) -> Fields:
        """Return a tool's result in the host's shape. Each image is a media type and a data URL."""

    def _listeners(self) -> list[ListenerSpec]:
        config = self.project.config
        hints = ListenerSpec("hints", lambda project, host: Hints(project, host, self.api.host.path_argument))
        return [*policy.listeners(config), hints, *registry.listeners(config)]

    def before_tool(self, call: ToolCall) -> list[Edit] | str:
        """Return the reason to refuse the call, or else an empty list of edits."""
        self.agent_initiated.add(call.caller.session)
        reason = (
            self.workflow.refusal(call)
            or self.dispatcher.before_tool(call)
            or builtins.before(self.api.host, self.project, call.tool, call.arguments)
            or self._web_refusal(call)
        )
        if not reason and call.command is not None:
            self._waiting_commands[call.id] = call
        return reason or []

    def adjusted_output(self, call: ToolCall, text: str) -> str | None:
        """Return what replaces the output of one of the host's own tools, or None to leave it as it is."""
        host, project = self.api.host, self.project
        if call.tool == "read":
            rules = functools.partial(self.api.rules, call.caller)
            if directory := builtins.mapped(host, project, call.arguments, text, rules):
                return directory
        return builtins.after(host, project, call.tool, call.arguments, text)

    def after_tool(self, call: ToolCall, outcome: ToolOutcome) -> str:
        """Return the text to append to the tool's output."""
        self._waiting_commands.pop(call.id, None)
        return "".join(f"\n\n{text}" for text in self.dispatcher.after_tool(call, outcome))

    def shell_environment(self, matches: Callable[[ToolCall], bool]) -> list[Edit]:
        """Return the variables for a shell that is starting. It runs the first waiting command that matches."""
        for call in list(self._waiting_commands.values()):
            # Two shells can start at once for equal commands. The thread that removes a call gets it.
            if matches(call) and self._waiting_commands.pop(call.id, None) is not None:
                return [(["env", name], value) for name, value in self.dispatcher.command_environment(call).items()]
        return []

    def end_turn(self, session: str, ending: Ending) -> None:
        caller = self.api.caller(session)
        self.api.clear_cache(session)
        for call in list(self._waiting_commands.values()):
            if call.caller.session == session:
                self._waiting_commands.pop(call.id, None)
        # The host may exit before the listeners are done, so the notices so far do not wait for theirs.
        self.api.flush_notices(session)
        self.dispatcher.idle(caller, ending)
        self.api.flush_notices(session)

    def delete_session(self, session: str) -> None:
        self.api.forget_caller(session)
        self.dispatcher.deleted(session)

    def _web_refusal(self, call: ToolCall) -> str | None:
        """Return why the user's web rules stop this call to a built-in remote server, if they do."""
        server = self._built_in_remote(web_rules.server_reached(call.tool, call.arguments, self.workflow.server_names))
        if not server:
            return None
        rules = list(map(self.api.host.rule, self.api.rules(call.caller)))
        texts = [value for value in call.arguments.values() if isinstance(value, str)]
        decision = web_rules.decide(rules, server, texts)
        if decision.effect == "deny":
            return f"The user has denied {decision.permission}, which covers {call.tool}."
        if decision.effect == "ask" and not web_rules.host_asks(rules, call.tool):
            return self.ask_about_web(call, decision)
        return None

    def _built_in_remote(self, server: str | None) -> str | None:
        """Return the name, if it is that of a built-in remote server and not of the user's own."""
        return server if server in web_rules.SERVERS and server in self.workflow.servers else None

    def ask_about_web(self, call: ToolCall, decision: web_rules.WebDecision) -> str | None:
        """Put the question to the user, and return a refusal unless they agree. In v1 a hook cannot ask."""
        return f"The user wants to be asked about {decision.permission}, and {call.tool} cannot ask here."

    def usable(self, caller: Caller, tools: Iterable[str], rules: Sequence[Rule], model: str) -> list[str]:
        """Return those of the host's tools that the caller is to be offered."""
        tools = [tool for tool in tools if not denies(rules, equivalents.permission(tool, rules, self.api.version))]
        second_names = builtins.hidden(self.project, model)
        denied = [
            name for name in web_rules.SERVERS if self._built_in_remote(name) and web_rules.denies_server(rules, name)
        ]
        allowed = [tool for tool in self.workflow.usable(caller.agent, tools, rules) if tool not in second_names]
        if self._has_one_edit_tool(caller, allowed):
            allowed = [tool for tool in allowed if tool not in _PATCH_TOOLS]
        return [tool for tool in allowed if capabilities.server_of(tool, self.workflow.server_names) not in denied]

    def _has_one_edit_tool(self, caller: Caller, tools: Sequence[str]) -> bool:
        """Return whether ocbb's edit tool also takes the place of the patch tool that newer GPT models get.

        The host's own agents keep that tool, because the host's prompt for them names it.
        """
        offered = editing.EDIT in tools or editing.ANCHORED in tools
        tool = editing.of(self.project)
        return offered and caller.agent in self.workflow.agents and tool.replaces_edit and not tool.keeps_patch

    @property
    def shortened_tools(self) -> list[str]:
        """The host's tools whose definitions the plugin is to pass through `on_definition`."""
        return list(texts.TOOLS) if self.project.config.short_descriptions else []

    def on_definition(self, tool: Fields) -> Fields | None:
        """Return the short description and schema of one of the host's tools, or None to leave it as it is."""
        return shorten.tool(tool["name"], tool["description"], tool.get("schema"), tool.get("note", ""))

    def system_texts(self, system: Sequence[str | None], prompt: str, block: str) -> dict[int, str]:
        """Return the changed parts of a system prompt, by index. `block` is put after the agent's own `prompt`."""
        parts = dict(enumerate(system)) | dict(with_resources(system, prompt, block))
        shown = {index: text for index, text in parts.items() if text}
        if self.project.config.short_descriptions:
            shown = {index: shorten.system(text) for index, text in shown.items()}
        return {index: text for index, text in shown.items() if text != system[index]}

    def peers(self, rules: Sequence[Rule], permission: str) -> list[str]:
        """Return the subagents to which the rules allow delegating. `permission` is the host's name for that."""
        agents = self.api.agents().items()
        subagents = (name for name, agent in agents if agent["mode"] != "primary" and not agent.get("hidden"))
        return [name for name in subagents if not denies(rules, permission, name)]

    def depth(self, caller: Caller) -> int:
        """Count the delegations between the user's session and the caller."""
        return 1 + self.depth(self.api.caller(caller.parent)) if caller.parent else 0

    def inherited(self, caller: Caller) -> str:
        """Return the model of the caller's parent, which a subagent gets if it has none of its own."""
        return self.api.caller(caller.parent).model if caller.parent else ""

    def replace_model(self, caller: Caller, fault: ModelFailure) -> str | None:
        """Return the model that takes over after a failure, if there is one."""
        other = self.failover.after_failure(caller, fault, self.inherited(caller))
        # Copilot has seen the user's request only if it was Copilot that failed.
        if other and caller.model.partition("/")[0] in parameters.COPILOT:
            self.agent_initiated.add(caller.session)
        return other

    def headers(self, caller: Caller, model: Model, *, auxiliary: bool) -> list[Edit]:
        """Return the headers for a model request. An auxiliary request is one for a title or a summary."""
        if self.project.tools_only:
            return []
        started = auxiliary or bool(caller.parent) or caller.session in self.agent_initiated
        added = parameters.headers(model.provider, agent_started=started)
        return [(["headers", name], value) for name, value in added.items()]

    def prompt(self, name: str, arguments: str, session: str) -> str:
        """Return what one of ocbb's slash commands says to the model."""
        command = self.workflow.commands[name]
        if command.prompt is None:  # only /setup-models, whose prompt needs the host's list of models
            main = self.api.session(session).model or self.workflow.main_model
            return commands.setup_models(arguments, self.workflow.agents, self.api.models(), self.workflow.config, main)
        try:
            return command.prompt(arguments, self.project)
        except OcbbError as error:
            return f"/{name} failed. Do nothing but tell the user why: {error}"
