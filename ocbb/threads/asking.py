"""Answering the permission requests and questions of a turn. None is left waiting."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

from ocbb.hosts.opencode.server.api import Api, RefusedError, settled
from ocbb.hosts.opencode.threads import modes
from ocbb.hosts.opencode.threads.timeline import Timeline
from ocbb.hosts.opencode.v2 import wire
from ocbb.threads import entries

_BY_USER = "The user declined this. Do not try it another way; go on without it, or say what you need."
_BY_RULE = "The permission rules deny this. Do not try it another way."
_NOBODY = "This needs approval, and nobody is there to give it. Go on without it, or say what you need."
_UNANSWERED = "No answer can be given. Go on with your best judgement, and say what you assumed."


class Decision(NamedTuple):
    allow: bool
    feedback: str = ""  # what the agent is told with a denial
    always: bool = False  # have the host remember the request's `save` patterns for this project


class Asker(Protocol):
    def permission(self, request: wire.Permission) -> Decision: ...

    def question(self, form: wire.Form) -> Mapping[str, Any] | None:
        """A value for each field's key, or None to decline."""


class Answers:
    def __init__(self, timeline: Timeline, mode: str, asker: Asker | None) -> None:
        self._timeline, self._mode, self._asker = timeline, mode, asker
        self.declined = 0  # permissions that nobody was there to give

    def give(self, api: Api, session: str) -> None:
        """One at a time, since the host lets one answer settle other requests of the session."""
        with settled():
            while requests := api.get(list[wire.Permission], f"/session/{session}/permission"):
                with settled():
                    self._permission(api, requests[0])
            for form in api.get(list[wire.Form], f"/session/{session}/form"):
                with settled():
                    self._question(api, form)

    def _permission(self, api: Api, request: wire.Permission) -> None:
        if modes.denies(_overridden(api, request), request):
            decision, by = Decision(False, _BY_RULE), "rule"
        elif self._mode != "accept-edits":
            decision, by = Decision(True), "mode"
        elif self._asker:
            decision, by = self._asker.permission(request), "user"
        else:
            decision, by = Decision(False, _NOBODY), "nobody"
        # A denial without words would end the turn.
        body = {"decision": "reject", "message": decision.feedback.strip() or _BY_USER}
        if decision.allow:
            body = {"decision": "always" if decision.always else "once"}
        api.call("POST", f"/session/{request.session_id}/permission/{request.id}/reply", body)
        self.declined += by == "nobody"
        answer = "allowed" if decision.allow else "declined" if by == "nobody" else "denied"
        self._tell(request.session_id, request.action, request.resources, answer, by)

    def _question(self, api: Api, form: wire.Form) -> None:
        path, reason = f"/session/{form.session_id}/form/{form.id}", _UNANSWERED
        questions = [field.description or field.title for field in form.fields]
        if self._asker and (answer := self._asker.question(form)) is not None:
            try:
                api.call("POST", f"{path}/reply", {"answer": dict(answer)})
                return self._tell(form.session_id, "question", questions, "answered", "user")
            except RefusedError as error:
                if error.status != 400:
                    raise
                reason = f"The user's answer did not fit. {error}"
                self._timeline.emit(entries.Notice, form.session_id, source="client", text=str(error))
        api.call("DELETE", path, message=reason)
        return self._tell(form.session_id, "question", questions, "declined", "user" if self._asker else "nobody")

    def _tell(self, session: str, action: str, resources: list[str], answer: str, by: str) -> None:
        self._timeline.emit(entries.Asked, session, action=action, resources=resources, answer=answer, by=by)


def _overridden(api: Api, request: wire.Permission) -> list[wire.Rule]:
    """The rules that would apply without the mode's."""
    session = api.session(request.session_id)
    agents = api.get(list[wire.Agent], "/agent", at=session.location.directory)
    agent = next((it for it in agents if it.id == session.agent), agents[0])
    return [*agent.permissions, *modes.foreign(session.permissions)]
