"""Answers one event of a client, whatever goes wrong on the way."""

import contextlib
import hashlib
import json
from collections.abc import Callable

from msgspec.structs import replace

from ocbb import invocation, log, redaction
from ocbb.core.context import Project
from ocbb.errors import OcbbError, explain
from ocbb.hosts.hooks import session
from ocbb.hosts.hooks.adapter import Adapter, Reply
from ocbb.hosts.hooks.claude import Claude
from ocbb.hosts.hooks.codex import Codex
from ocbb.hosts.hooks.gemini import Gemini
from ocbb.hosts.hooks.handler import Handler
from ocbb.process import Cancel

OpenProject = Callable[[str], contextlib.AbstractContextManager[Project]]
_ADAPTERS: dict[str, type[Adapter]] = {"claude": Claude, "codex": Codex, "gemini": Gemini}


def answer(host: str, data: bytes, installation: str, open_project: OpenProject, cancel: Cancel) -> str:
    """Return the JSON that answers an event, or "" if there is nothing to say. Raises OcbbError if `data` is no event.

    A client runs the hooks of both a global and a project's installation. Only the first to get an event handles it.
    """
    event = _ADAPTERS[host](_decode(data))
    if not event.kind:
        return ""
    try:
        reply = _handle(event, hashlib.sha256(data).hexdigest()[:16], installation, open_project, cancel)
    except Exception as error:
        reply = _after_crash(event, error)
    rendered = event.render(reply)
    return json.dumps(rendered) if rendered else ""


def _decode(data: bytes) -> dict[str, object]:
    try:
        fields = json.loads(data.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict) or not fields.get("hook_event_name") or not fields.get("session_id"):
        raise OcbbError("`ocbb hook` reads one JSON object with hook_event_name and session_id from standard input.")
    return fields


def _handle(event: Adapter, digest: str, installation: str, open_project: OpenProject, cancel: Cancel) -> Reply:
    states = session.states()

    def claim(state: session.SessionState) -> session.SessionState:
        workspace = event.workspace or state.workspace or event.text("cwd") or invocation.cwd()
        return replace(state.with_event(digest, installation), workspace=workspace)

    state = states.update(event.session, claim)
    if state.events[digest] != installation:
        return Reply()
    with open_project(state.workspace) as project:
        return Handler(project, event, states, cancel).handle()


def _after_crash(event: Adapter, error: Exception) -> Reply:
    """Refuse a command that was not checked, let everything else go on, and mark the request as not verified."""
    cause = redaction.scrub(explain(error) if isinstance(error, OcbbError | OSError) else log.bug(error))
    way_out = f"`ocbb doctor` looks for the cause, and `ocbb uninstall --host {event.name}` removes the hooks."
    notice = f"This work is not verified. ocbb's hook failed: {cause} {way_out}"
    with contextlib.suppress(Exception):  # the state may be what has failed
        session.states().update(event.session, lambda state: replace(state, fails=True, unmet=(cause,), notice=notice))
    reply = Reply(for_user=[notice])
    if event.kind == "before" and event.kinds.get(event.tool) == "command":
        reply.refusal = f"The command did not run, because it could not be checked. Stop, and tell the user: {notice}"
    return reply
