"""Answers the hooks that the plugin relays from OpenCode v2."""

from collections.abc import Mapping

from ocbb.core.context import Project
from ocbb.core.events import Ending, ToolCall
from ocbb.core.host import Caller
from ocbb.errors import OcbbError
from ocbb.hosts.opencode import builtins, failover, settings, tool_calls, web_rules
from ocbb.hosts.opencode.access import Relay
from ocbb.hosts.opencode.api import Call, Edit, Fields, model_name, variant_name
from ocbb.hosts.opencode.hooks import Handler, Hooks
from ocbb.hosts.opencode.hosts import Host
from ocbb.hosts.opencode.models.model import Model
from ocbb.hosts.opencode.models.parameters import COPILOT
from ocbb.hosts.opencode.permissions import denies, server_prefix
from ocbb.hosts.opencode.team import capabilities
from ocbb.hosts.opencode.v2 import config
from ocbb.hosts.opencode.v2.api import V2Api
from ocbb.hosts.opencode.v2.old_hosts import MissingStopHook
from ocbb.hosts.opencode.workflow import Workflow
from ocbb.process import Cancel

# The events after which nothing that was cached about the host can be trusted.
_CHANGES = ("agent.updated", "model.updated", "mcp.status.changed")
# The HTTP status that each of v2's kinds of provider error stands for.
_STATUSES = {"auth": 401, "quota": 402, "timeout": 408, "rate-limit": 429, "internal": 500, "transport": 0}
_ENDINGS: dict[str, Ending] = {
    "session.execution.succeeded": "finished",
    "session.execution.interrupted": "interrupted",
    "session.execution.failed": "failed",
}


class V2Hooks(Hooks[V2Api]):
    """The handlers of v2's hooks. One that returns a string fails the call or the turn with that error."""

    def __init__(self, host: Host, project: Project, call: Call) -> None:
        super().__init__(project, V2Api(host, call))
        # Prompts by message id, until a request carries them. Only then are agent and model known.
        self._prompts: dict[str, str] = {}
        self.unreported: list[str] = []  # the config's problems, until there is a session to tell them in
        self._working: set[str] = set()  # the sessions that have a turn running
        self._stop_hook = MissingStopHook(self.api, project.config)

    @property
    def handlers(self) -> Mapping[str, Handler]:
        return {
            "command": self.on_command,
            "bindings": self.on_bindings,
            "prompt": self.on_prompt,
            "definition": self.on_definition,
            "context": self.on_context,
            "model.request": self.on_model_request,
            "retry": self.on_retry,
            "compaction": self.on_compaction,
            "before": self.on_before,
            "after": self.on_after,
            "shell": self.on_shell,
            "experimental.idle": self.on_experimental_idle,
            "event": self.on_event,
        }

    def hello(self) -> Fields:
        workflow = self.workflow
        names = ["prompt", "context", "compaction", "experimental.idle"]
        if workflow.config.model_fallback:
            names.append("retry")
        # Each entry holds a hook's name, and may add a filter.
        hooks: list[list[object]] = [[name] for name in names]
        hooks += [["model.request", {"providerID": provider}] for provider in COPILOT]
        return {
            "hooks": hooks,
            "events": [*_ENDINGS, *_CHANGES, "session.deleted"],
            "nested": self._nested,
            "accepted": self._accepted_schemas(),
            "shortened": self.shortened_tools,
            "team": config.definitions(workflow),
        }

    def _accepted_schemas(self) -> Fields:
        """Return the schemas by which v2 checks calls to its own tools. Unlike those shown, they allow a list."""
        schemas = builtins.schemas(self.api.host, self.project)
        if "read" in schemas:
            schemas["read"]["properties"]["symbol"] = {}
        return schemas

    @property
    def _nested(self) -> list[str]:
        """The subagents whose delegations ocbb carries out: a plugin cannot raise v2's default depth of one."""
        return ["manager"] if "manager" in self.workflow.agents and self.workflow.user.subagent_depth is None else []

    def result(self, title: str, text: str, metadata: Fields, images: list[tuple[str, str]]) -> Fields:
        files = [{"type": "file", "mime": mime, "uri": uri} for mime, uri in images]
        return {"content": [{"type": "text", "text": text}, *files], "metadata": metadata}

    def on_command(self, event: Fields) -> None:
        """Run one of ocbb's slash commands, in the session itself or in a subagent."""
        session, prompt, command = event["sessionID"], event["prompt"], self.workflow.commands[event["name"]]
        text = self.prompt(command.name, prompt["text"], session)
        if not command.agent:
            self.api.about(session, "prompt", **prompt | {"text": text, "delivery": event["delivery"]})
            return
        try:
            child, answer = self.api.subtask(session, command.agent, command.description, text, Cancel())
        except OcbbError as error:
            self.api.notify(session, str(error))
            self.api.flush_notices(session)
            return
        about = {"source": "subagent", "childID": child, "agent": command.agent, "state": "completed"}
        said = f"The user ran /{command.name} {prompt['text']}. Pass on {command.agent}'s answer, and change nothing:"
        self.api.about(
            session, "synthetic", text=f"{said}\n\n{answer}", description=command.description, metadata=about
        )

    def delegate(self, session: str, task: Fields, ask: Relay, cancel: Cancel) -> Fields:
        """Carry out a delegation for one of the agents in `_nested`."""
        agent, caller = task["agent"], self.api.caller(session)
        if self.depth(caller) > 1 or self.api.agents().get(agent, {"mode": "primary"})["mode"] == "primary":
            raise OcbbError(f"{agent} cannot be started as a subagent from here.")
        if task.get("sessionID") or task.get("model"):
            raise OcbbError("From here a subagent can only be started anew, on its own model. Give it the whole task.")
        ask("permission", self.api.host.question("subagent", [agent], [agent], {}))
        child, answer = self.api.subtask(session, agent, task["description"], task["prompt"], cancel)
        state = {"sessionID": child, "status": "completed"}
        return {"output": state | {"output": answer}, "content": answer, "metadata": state}

    def on_bindings(self, event: Fields) -> Fields:
        """Return the agents' inherited rules as the files have them now, since v2 reloads its config as it runs."""
        return config.bindings(Workflow(self.project, settings.read(self.api.host.directory)))

    def on_prompt(self, event: Fields) -> list[Edit]:
        """Note a new message, choose a fallback model if one is needed, and anchor the files that it mentions."""
        self._prompts[event["messageID"]] = event["prompt"]["text"]
        problems, self.unreported = self.unreported, []
        for problem in problems:
            self.api.notify(event["sessionID"], problem)
        if self.workflow.config.model_fallback:
            info = self.api.session(event["sessionID"])
            caller = Caller(info.id, info.agent or next(iter(self.api.agents())), info.model, info.variant, info.parent)
            if other := self.failover.at_start(caller, self.inherited(caller)):
                self.api.about(info.id, "switchModel", model=config.reference(other))
        files = event["prompt"].get("files")
        if not files or not builtins.anchoring(self.project):
            return []
        return [(["prompt", "files"], [builtins.mentioned_file(self.project, file) for file in files])]

    def on_context(self, event: Fields) -> list[Edit] | str:
        """Prepare a model request, and report the user's messages that it is the first to carry."""
        caller = self._begin_step(event)
        if reason := self.api.failures.pop(caller.session, None) or self._stop_hook.refusal(caller):
            return reason
        if not self.api.permits(caller, caller.model):
            return _unlisted_model(caller.model)
        for message in event["latest"]:
            if message in self._prompts:
                self.agent_initiated.discard(caller.session)
                self.dispatcher.user_message(caller, self._prompts.pop(message))
        return self._request_edits(caller, event) + _system_additions(event, self.dispatcher.instructions(caller))

    def _request_edits(self, caller: Caller, event: Fields) -> list[Edit]:
        """Return the edits that give a request the agent's tools, prompt and parameters."""
        model = self._model(event)
        key = f"offer {caller.agent} {caller.model} {event['tools']}"
        tools, block = self.api.cached(key, lambda: self._offer(caller, event["tools"], model), caller.session)
        edits: list[Edit] = [(["tools", name], None) for name in event["tools"] if name not in tools]
        prompt = self.api.agents().get(caller.agent, {}).get("system") or ""
        shown = self.system_texts(event["system"], prompt, block)
        # A Markdown file with settings and no text empties the agent's prompt, and v2 puts its general one first.
        if not prompt and (ours := self.workflow.agents.get(caller.agent)):
            shown[0] = f"{self.workflow.prompt(ours.name)}\n\n{block}"
        edits += [(["system", index, "text"], text) for index, text in shown.items()]
        options, temperature = self.workflow.request(caller, model, self.failover.entry(caller))
        if temperature is not None:
            options["temperature"] = temperature
        return edits + [(["options", key], value) for key, value in options.items()]

    def _offer(self, caller: Caller, offered: list[str], model: Model) -> tuple[list[str], str]:
        """Return the tools that the caller keeps, and the block of its prompt that lists what it has."""
        workflow, rules = self.workflow, list(map(self.api.host.rule, self.api.rules(caller)))
        tools = self.usable(caller, offered, rules, model.api_id)
        deepest = workflow.user.subagent_depth or 1
        if caller.agent in self._nested:
            deepest += 1
        if self.depth(caller) >= deepest:
            tools = [tool for tool in tools if tool != "subagent"]
        servers = {capabilities.server_of(tool, workflow.server_names) or "" for tool in tools} - {""}
        if "execute" in tools and workflow.user.servers:  # by default, v2 offers MCP tools only through `execute`
            states = {server["name"]: server["status"]["status"] for server in self.api.call("mcp.list")["data"]}
            live = (name for name in workflow.user.servers if states.get(name) == "connected")
            servers |= {name for name in live if not denies(rules, server_prefix(name) + "*")}
        return tools, workflow.resources(caller.agent, tools, servers, self.peers(rules, "subagent"))

    def _model(self, event: Fields) -> Model:
        name = model_name(event["model"])
        model = self.api.models().get(name) or Model(name, event["model"]["id"])
        # v2 ignores the config's `reasoning`, and gives every model that a user defines some reasoning variants.
        unknown = model.family == "claude" and not model.claude_version
        return model._replace(reasons=self.workflow.user.reasoning.get(name, model.reasons and not unknown))

    def on_model_request(self, event: Fields) -> list[Edit]:
        caller, model = self.api.caller(event["sessionID"]), self._model(event)
        return self.headers(caller, model, auxiliary=event["kind"] != "primary")

    def on_retry(self, event: Fields) -> list[Edit]:
        """Switch to a fallback model after a provider's error, and have the host try again at once."""
        caller, error = self.api.caller(event["sessionID"]), event["error"]
        kind = error["type"].removeprefix("provider.")
        status = _STATUSES.get(kind, 402 if kind.endswith("-limit") else 400)
        if kind in ("auth", "invalid-request"):
            status = error.get("status") or status
        text = f"{error.get('message')} {(error.get('response') or {}).get('body')}"
        if model_name(event["model"]) != caller.model or not (fault := failover.classify(status, text)):
            return []
        if not (other := self.replace_model(caller, fault)):
            return []
        self.api.about(caller.session, "switchModel", model=config.reference(other))
        return [(["decision"], {"retry": True, "delay": 0})]

    def on_compaction(self, event: Fields) -> list[Edit] | str:
        """Prepare the request for a summary like that of any step, so that the provider's cache serves it."""
        caller, model = self.api.caller(event["sessionID"]), model_name(event["model"])
        if not self.api.permits(caller, model):
            return _unlisted_model(model)
        edits = self._request_edits(caller, event) if model == caller.model else []
        return edits + _system_additions(event, self.dispatcher.compacting(caller))

    def on_before(self, event: Fields) -> list[Edit] | str:
        return self.before_tool(self._tool_call(event))

    def ask_about_web(self, call: ToolCall, decision: web_rules.WebDecision) -> str | None:
        shown = web_rules.describe(call.tool, call.arguments)
        subject = shown if decision.subject == "*" else decision.subject
        question = {
            "action": decision.permission,
            "resources": [subject],
            "save": ["*"],
            "metadata": {"url" if decision.permission == "webfetch" else "query": shown},
            "sessionID": call.caller.session,
            "agent": call.caller.agent,
            "source": {"type": "tool", "messageID": call.step, "id": call.id},
        }
        try:
            self.api.call("permission.assert", question)
        except OcbbError as error:
            return f"The user did not allow {call.tool}. {error}"
        return None

    def on_after(self, event: Fields) -> list[Edit]:
        call = self._tool_call(event)
        if event["status"] == "error":
            added = self.after_tool(call, tool_calls.outcome(event["error"], failed=True))
            # The model is shown the cause's message, if the error has one.
            places: dict[str, list[str | int]] = {"error": ["error", "message"], "cause": ["error", "error", "message"]}
            return [(path, event[key] + added) for key, path in places.items() if added and event.get(key)]
        texts = event["texts"]
        edits: list[Edit] = []
        first = texts[0] if texts else ""
        if first and (shown := self.adjusted_output(call, first)):
            edits.append((["result", "content", 0, "text"], shown))
        outcome = tool_calls.outcome(
            "\n".join(filter(None, texts)), exit_code=event.get("exit"), child=event.get("child")
        )
        if added := self.after_tool(call, outcome):
            edits.append((["result", "content", len(texts)], {"type": "text", "text": added}))
        return edits

    def on_shell(self, shell: Fields) -> list[Edit]:
        return self.shell_environment(lambda call: call.command == shell["command"])

    def on_experimental_idle(self, event: Fields) -> str | None:
        """Judge a stop. Send the agent back, or return the error with which the turn is to fail, or let it end."""
        session = event["sessionID"]
        self._working.add(session)
        self._stop_hook.hook_ran = True
        if reason := self.api.failures.pop(session, None):
            return reason
        if any(job["kind"] == "subagent" and job["sessionID"] == session for job in event.get("background") or ()):
            return None  # the subagent's answer wakes the session, and this hook runs again
        answers = [message.text for message in self.api.messages(session) if message.role == "assistant"]
        caller = self.api.caller(session)
        verdicts = self.dispatcher.stopping(caller, answers[-1] if answers else "")
        words = verdicts[-1].resume if verdicts else None
        if words:
            self.dispatcher.commit(session, verdicts)
            self.agent_initiated.add(session)
            self.api.resume(session, words)
            return None
        errors = []
        for verdict in verdicts:
            if verdict.fails and verdict.notice and not caller.parent:
                # The notice becomes the turn's error, so it is not shown a second time.
                errors.append(f"ocbb: {verdict.notice}")
                self.dispatcher.commit(session, [verdict._replace(notice=None)])
            else:
                self.dispatcher.commit(session, [verdict])
        return "\n".join(errors) or None

    def on_event(self, event: Fields) -> None:
        """Follow the host's announcements that a turn has ended, a session was deleted or a setting has changed."""
        # Other versions of the host send events that were not asked for, and some of those carry no data.
        session = (event.get("data") or {}).get("sessionID", "")
        if event["type"] in _CHANGES:
            self.api.clear_cache()
        elif event["type"] == "session.deleted":
            self.delete_session(session)
        elif event["type"] in _ENDINGS and session in self._working:
            # This leaves out the sessions of other directories, and a wake-up that found nothing to do.
            self._working.remove(session)
            if _ENDINGS[event["type"]] == "finished":
                self._stop_hook.finished(session)
            if reason := self.api.failures.pop(session, None):
                self.api.notify(session, reason.removeprefix("ocbb: "))
            self.end_turn(session, _ENDINGS[event["type"]])

    def _begin_step(self, event: Fields) -> Caller:
        model = event["model"]
        self._working.add(event["sessionID"])
        return self.api.set_caller(event["sessionID"], event["agent"], model_name(model), variant_name(model))

    def _tool_call(self, event: Fields) -> ToolCall:
        caller = self.api.caller(event["sessionID"])._replace(agent=event["agent"])
        return tool_calls.translate(caller, event["id"], event["tool"], event["input"], event["messageID"])


def _unlisted_model(model: str) -> str:
    return f"ocbb: {model} is not in threads.models of ocbb's config."


def _system_additions(event: Fields, texts: list[str]) -> list[Edit]:
    start = len(event["system"])
    return [(["system", index], {"type": "text", "text": text}) for index, text in enumerate(texts, start)]
