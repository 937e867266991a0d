"""Answers the hooks that the plugin relays from OpenCode v1."""

from collections.abc import Mapping

from ocbb.core.context import Project
from ocbb.core.events import Ending, ToolCall
from ocbb.core.host import Caller
from ocbb.hosts.opencode import builtins, catalog, failover, tool_calls
from ocbb.hosts.opencode.api import Call, Edit, Fields, model_name, variant_name
from ocbb.hosts.opencode.hooks import Handler, Hooks
from ocbb.hosts.opencode.hosts import Host
from ocbb.hosts.opencode.permissions import denies, server_prefix
from ocbb.hosts.opencode.v1 import config, effect_schema
from ocbb.hosts.opencode.v1.api import V1Api, is_ours
from ocbb.hosts.opencode.v1.stop_hook import StopHook

_RESOURCE_TOOLS = ("list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource")


class V1Hooks(Hooks[V1Api]):
    """The handlers of v1's hooks."""

    def __init__(self, host: Host, project: Project, call: Call) -> None:
        super().__init__(project, V1Api(host, call))
        self._stop_hooks: dict[str, StopHook] = {}
        # The sessions that are at work, each with the way in which its turn would end if it ended now.
        self._endings: dict[str, Ending] = {}

    @property
    def handlers(self) -> Mapping[str, Handler]:
        return {
            "config": self.on_config,
            "command": self.on_command,
            "message": self.on_message,
            "definition": self.on_definition,
            "request": self.on_request,
            "response": self.on_response,
            "before": self.on_before,
            "after": self.on_after,
            "failure": self.on_failure,
            "shell": self.on_shell,
            "text": self.on_text,
            "compacting": self.on_compacting,
            "event": self.on_event,
        }

    def hello(self) -> Fields:
        events = ["session.idle", "session.error", "session.deleted"]
        return {"events": events, "watch": self.project.config.model_fallback, "shortened": self.shortened_tools}

    def result(self, title: str, text: str, metadata: Fields, images: list[tuple[str, str]]) -> Fields:
        attachments = [{"type": "file", "mime": mime, "url": url} for mime, url in images]
        return {"title": title, "output": text, "metadata": metadata, "attachments": attachments}

    def on_config(self, values: Fields) -> Fields:
        """Add the team to the host's config. The plugin keeps `recall` for a worker that is started later."""
        keys = ("agent", "default_agent", "model", "permission", "subagent_depth")
        user = {key: values[key] for key in keys if key in values}
        user |= {key: dict.fromkeys(values.get(key) or ()) for key in ("mcp", "command")}
        self.recall(user)
        workflow = self.workflow
        about = {"problems": workflow.problems, "recall": user}
        return {"edits": config.edits(workflow, values), **about}

    def on_command(self, event: Fields) -> list[Edit]:
        """Fill in the prompt of one of ocbb's slash commands."""
        if (name := event["command"]) not in self.workflow.commands:
            return []
        key = "prompt" if self.workflow.commands[name].agent else "text"
        return [(["parts", 0, key], self.prompt(name, event["arguments"], event["sessionID"]))]

    def on_message(self, event: Fields) -> list[Edit]:
        """Report a new message, choose a fallback model if one is needed, and anchor the files that it mentions."""
        message, parts = event["message"], event["parts"]
        session, model = message["sessionID"], message["model"]
        parent = self.api.caller(session).parent
        caller = Caller(session, message["agent"], model_name(model), variant_name(model), parent)
        typed = [part for part in parts if not part.get("synthetic") and not is_ours(part)]
        edits: list[Edit] = []
        if typed and (other := self.failover.at_start(caller, self.inherited(caller))):
            caller = caller._replace(model=other, variant=None)
            provider, _, model_id = other.partition("/")
            edits.append((["message", "model"], {"providerID": provider, "modelID": model_id}))
        if session not in self._endings:  # a session that is at work finishes its step with the agent and model it had
            self.api.set_caller(session, caller.agent, caller.model, caller.variant)
        if typed:
            self.agent_initiated.discard(session)
            self.dispatcher.user_message(
                caller, "\n".join(part.get("text") or part.get("prompt") or "" for part in typed)
            )
        return edits + self._mentions(parts)

    def _mentions(self, parts: list[Fields]) -> list[Edit]:
        if not builtins.anchoring(self.project):
            return []
        texts = [part["text"] if part["type"] == "text" and part.get("synthetic") else None for part in parts]
        changed = builtins.mentioned_texts(self.api.host, self.project, texts)
        return [(["parts", index, "text"], text) for index, text in enumerate(changed) if text is not None]

    def on_definition(self, tool: Fields) -> Fields | None:
        schema = tool.get("schema") or effect_schema.to_json_schema(tool.get("tree") or {})
        return super().on_definition({**tool, "schema": schema})

    def on_request(self, event: Fields) -> Fields | None:
        """Return the edits for a model request's system prompt, its parameters and its headers."""
        session, system, agents = event.get("sessionID"), event["system"], self.api.agents()
        if not session:
            return None
        model = catalog.v1_model(event["model"])
        # A request for a title or a summary is recognised by the prompt with which it opens.
        auxiliary_prompts = (agents.get(name, {}).get("prompt") for name in ("title", "summary", "compaction"))
        openings = tuple(filter(None, auxiliary_prompts))
        if any(text.startswith(openings) for text in system) or not (asker := event.get("asker")):
            return {"auxiliary": True, "headers": self.headers(self.api.caller(session), model, auxiliary=True)}
        caller = self.api.set_caller(session, asker["agent"], model.name, variant_name(asker["model"]))
        self._endings[session] = "finished"
        if self._stop_hook(session).next_step():
            self.agent_initiated.add(session)
        hidden, block = self._offer(caller, event["model"])
        shown = self.system_texts(system, agents[caller.agent].get("prompt") or "", block)
        if added := self.dispatcher.instructions(caller):
            shown[len(system) - 1] = "\n\n".join([shown.get(len(system) - 1, system[-1]), *added])
        options, temperature = self.workflow.request(caller, model, self.failover.entry(caller))
        params: list[Edit] = [(["message", "tools", name], False) for name in hidden]
        params += [(["output", "options", key], value) for key, value in options.items()]
        if temperature is not None:
            params.append((["output", "temperature"], temperature))
        return {
            "auxiliary": False,
            "system": [(["system", index], text) for index, text in shown.items()],
            "params": params,
            "headers": self.headers(caller, model, auxiliary=False),
        }

    def _offer(self, caller: Caller, model: Fields) -> tuple[list[str], str]:
        """Return the tools to hide from the caller, and the block of its prompt that lists what it has."""
        workflow, agent, depth = self.workflow, caller.agent, self.depth(caller)

        def compute() -> tuple[list[str], str]:
            rules, offered = list(map(self.api.host.rule, self.api.rules(caller))), self.api.tools(model)
            tools = self.usable(caller, offered, rules, model["api"]["id"])
            if depth >= (workflow.user.subagent_depth or (2 if "manager" in workflow.agents else 1)):
                tools = [tool for tool in tools if tool != "task"]
            states = self.api.call("mcp.status") if workflow.server_names else {}
            servers = []
            for name, state in states.items():
                any_tool = server_prefix(name) + "*"
                if state["status"] == "connected" and workflow.allows(agent, any_tool) and not denies(rules, any_tool):
                    servers.append(name)
            off = [name for tool in workflow.config.disabled_tools for name in (tool, tool.lower())]
            hidden = [tool for tool in offered if tool not in tools and tool != "invalid"]
            # v1 adds these for all agents if any server has resources, even one that this agent may not use.
            if workflow.servers and not workflow.user.servers and not servers:
                hidden += _RESOURCE_TOOLS
            return [*hidden, *off], workflow.resources(agent, tools, servers, self.peers(rules, "task"))

        return self.api.cached(f"offer {agent} {model_name(model)}", compute, caller.session)

    def on_response(self, event: Fields) -> bool:
        """Handle a failed model request, and return whether another model takes over.

        The event has no status if the answer broke off.
        """
        caller = self.api.caller(event["sessionID"])
        fault = failover.classify(event["status"], event.get("text", "")) if "status" in event else failover.BROKE_OFF
        other = self.replace_model(caller, fault) if fault else None
        if other:
            self.api.say(caller._replace(model=other, variant=None), "Continue.", reply=False)
        return bool(other)

    def on_before(self, event: Fields) -> list[Edit] | str:
        self._stop_hook(event["sessionID"]).cancel_stop()
        return self.before_tool(self._tool_call(event, event["args"]))

    def on_after(self, event: Fields) -> list[Edit]:
        call = self._tool_call(event, event["args"])
        if (texts := event.get("texts")) is not None:  # only the result of an MCP server's tool has these
            added = self.after_tool(call, tool_calls.outcome("\n".join(filter(None, texts))))
            return [(["content", len(texts)], {"type": "text", "text": added.lstrip()})] if added else []
        text = event["output"]
        outcome = tool_calls.outcome(
            text, failed=event["tool"] == "invalid", exit_code=event.get("exit"), child=event.get("sessionId")
        )
        shown = self.adjusted_output(call, text) or text
        shown += self.after_tool(call, outcome)
        return [] if shown == text else [(["output"], shown)]

    def on_failure(self, part: Fields) -> str:
        """Return the text to add to the error of a failed call, for which v1 does not run the `after` hook."""
        state = part["state"]
        child = (state.get("metadata") or {}).get("sessionId")
        outcome = tool_calls.outcome(state["error"], failed=True, child=child)
        return self.after_tool(self._tool_call(part, state["input"]), outcome)

    def on_shell(self, event: Fields) -> list[Edit]:
        return self.shell_environment(lambda call: call.id == event.get("callID"))

    def on_text(self, event: Fields) -> None:
        """Treat a finished text as a possible stop."""
        self._stop_hook(event["sessionID"]).judge_text(event)

    def on_compacting(self, event: Fields) -> list[Edit]:
        session = event["sessionID"]
        self._stop_hook(session).next_step(judged=False)
        self.agent_initiated.add(session)
        return [(["context"], event["context"] + self.dispatcher.compacting(self.api.caller(session)))]

    def on_event(self, event: Fields) -> None:
        """Follow the host's announcements that a session has failed, gone idle or been deleted."""
        about = event["properties"]
        session = about.get("sessionID") or about.get("info", {}).get("id")
        if event["type"] == "session.deleted":
            self._stop_hooks.pop(session, None)
            self.delete_session(session)
        elif session not in self._endings:
            return  # v1 says "idle" twice after an error
        elif event["type"] == "session.error":
            aborted = (about.get("error") or {}).get("name") == "MessageAbortedError"
            self._endings[session] = "interrupted" if aborted else "failed"
        else:
            self._idle(session, self._endings.pop(session))

    def _idle(self, session: str, ending: Ending) -> None:
        """End the turn, unless a verdict on a silent stop sends the agent back."""
        stop, caller = self._stop_hook(session), self.api.caller(session)
        info = (self.api.last_message(session) or {}).get("info", {})
        # An abort between two steps raises no error, and a rejected permission ends the turn on a tool call.
        if ending == "finished" and (info.get("error") or info.get("finish") in (None, "tool-calls")):
            ending = "interrupted"
        if ending != "finished":
            stop.cancel_stop()
        # A step with no text has not been judged yet.
        verdicts = self.dispatcher.stopping(caller, "") if stop.step_was_silent and not caller.parent else []
        stop.next_step()
        stop.commit(verdicts)
        if verdicts and (words := verdicts[-1].resume):
            self.agent_initiated.add(session)
            self.api.say(caller, words, reply=True)
        else:
            self.end_turn(session, ending)

    def _stop_hook(self, session: str) -> StopHook:
        if session not in self._stop_hooks:
            self._stop_hooks.setdefault(session, StopHook(session, self.api, self.dispatcher))
        return self._stop_hooks[session]

    def _tool_call(self, event: Fields, arguments: object) -> ToolCall:
        session = event["sessionID"]
        return tool_calls.translate(
            self.api.caller(session), event["callID"], event["tool"], arguments, self._stop_hook(session).step_id
        )
