"""What the two hosts' hooks have in common."""

import abc
import functools
from collections.abc import Iterable, Sequence
from typing import Generic, TypeVar

from ocbb import registry
from ocbb.core.context import Project
from ocbb.core.events import ToolCall
from ocbb.core.host import Caller
from ocbb.errors import OcbbError
from ocbb.hosts.opencode import builtins, equivalents, settings, web_rules
from ocbb.hosts.opencode.api import Api, Edit, Fields
from ocbb.hosts.opencode.events import Events
from ocbb.hosts.opencode.failover import Failover, Trouble
from ocbb.hosts.opencode.hosts import Rule
from ocbb.hosts.opencode.models import parameters
from ocbb.hosts.opencode.models.model import Model
from ocbb.hosts.opencode.permissions import denies
from ocbb.hosts.opencode.settings import Settings
from ocbb.hosts.opencode.team import capabilities, commands
from ocbb.hosts.opencode.workflow import Workflow

A = TypeVar("A", bound=Api)


class Hooks(abc.ABC, Generic[A]):
    """Each `on_` method takes what the plugin relays. Most answer with edits to the host's object, or a refusal."""

    def __init__(self, project: Project, api: A) -> None:
        self.project = project
        self.api = api
        self.events = Events(project, api)
        self._user: Settings | None = None
        # The sessions whose next request follows from the agent's own doing, and not from a person's message.
        self.driven: set[str] = set()

    def recall(self, config: Fields) -> None:
        """Take the host's own word on its config, in place of reading its files."""
        self._user = settings.parse(config)
        for name in ("workflow", "failover"):
            vars(self).pop(name, None)

    @functools.cached_property
    def workflow(self) -> Workflow:
        workflow = Workflow(self.project, self._user or settings.read(self.api.host.directory))
        self.project.config = workflow.config  # listeners go by the mended names too
        return workflow

    @functools.cached_property
    def failover(self) -> Failover:
        return Failover(self.workflow, self.api)

    @abc.abstractmethod
    def hello(self) -> Fields:
        """What the plugin needs before it registers anything."""

    @abc.abstractmethod
    def result(self, title: str, text: str, metadata: Fields, images: list[tuple[str, str]]) -> Fields:
        """A tool's result. Each image is a media type and a data URL."""

    def refusal(self, call: ToolCall) -> list[Edit] | str:
        self.driven.add(call.caller.session)
        return self.workflow.refusal(call) or self.events.before_tool(call) or self._web_refusal(call) or []

    def _web_refusal(self, call: ToolCall) -> str | None:
        """Why the user's web rules stop this call to a built-in remote server, if they do."""
        server = self._remote(web_rules.server_reached(call.tool, call.arguments, self.workflow.server_names))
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

    def _remote(self, server: str | None) -> str | None:
        """The name, if it is that of a built-in remote server and not of the user's own."""
        return server if server in web_rules.SERVERS and server in self.workflow.servers else None

    def ask_about_web(self, call: ToolCall, decision: web_rules.Decision) -> str | None:
        """Put the question to the user, and return a refusal unless they agree. A hook of v1's cannot ask."""
        return f"The user wants to be asked about {decision.permission}, and {call.tool} cannot ask here."

    def usable(self, caller: Caller, tools: Iterable[str], rules: Sequence[Rule], model: str) -> list[str]:
        tools = [tool for tool in tools if not denies(rules, equivalents.permission(tool, rules, self.api.version))]
        twin = builtins.hidden(self.project, model)
        denied = [name for name in web_rules.SERVERS if self._remote(name) and web_rules.shut_out(rules, name)]
        allowed = [tool for tool in self.workflow.usable(caller.agent, tools, rules) if tool not in twin]
        return [tool for tool in allowed if capabilities.server_of(tool, self.workflow.server_names) not in denied]

    def peers(self, rules: Sequence[Rule], permission: str) -> list[str]:
        agents = self.api.agents().items()
        subagents = (name for name, it in agents if it["mode"] != "primary" and not it.get("hidden"))
        return [name for name in subagents if not denies(rules, permission, name)]

    def depth(self, caller: Caller) -> int:
        return 1 + self.depth(self.events.caller(caller.parent)) if caller.parent else 0

    def inherited(self, caller: Caller) -> str:
        return self.events.caller(caller.parent).model if caller.parent else ""

    def replace_model(self, caller: Caller, fault: Trouble) -> str | None:
        """The model that takes over after a failure, if there is one."""
        other = self.failover.after_failure(caller, fault, self.inherited(caller))
        # Copilot has seen the user's request only if it was Copilot that failed.
        if other and caller.model.partition("/")[0] in parameters.COPILOT:
            self.driven.add(caller.session)
        return other

    def headers(self, caller: Caller, model: Model, *, auxiliary: bool) -> list[Edit]:
        if self.project.tools_only:
            return []
        started = auxiliary or bool(caller.parent) or caller.session in self.driven
        added = parameters.headers(model.provider, agent_started=started)
        return [(["headers", name], value) for name, value in added.items()]

    def prompt(self, name: str, arguments: str, session: str) -> str:
        """What a command of ours says to the model."""
        command = self.workflow.commands[name]
        if command is commands.SETUP_MODELS:
            main = self.api.session(session).model or self.workflow.main_model
            return commands.setup_models(arguments, self.workflow.agents, self.api.models(), self.workflow.config, main)
        try:
            return str(registry.load(command.function)(arguments, self.project))
        except OcbbError as error:
            return f"/{name} failed. Do nothing but tell the user why: {error}"
