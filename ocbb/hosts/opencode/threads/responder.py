"""Answering the permission requests and questions of a turn. None is left waiting."""

from ocbb.hosts.opencode.server.api import HttpStatusError, ServerApi, settled
from ocbb.hosts.opencode.threads import modes
from ocbb.hosts.opencode.threads.timeline import Timeline
from ocbb.hosts.opencode.v2 import wire
from ocbb.threads import entries
from ocbb.threads.asking import Asker, Decision

_BY_USER = "The user declined this. Do not try it another way; go on without it, or say what you need."
_BY_RULE = "The permission rules deny this. Do not try it another way."
_NOBODY = "This needs approval, and nobody is there to give it. Go on without it, or say what you need."
_UNANSWERED = "No answer can be given. Go on with your best judgement, and say what you assumed."


class Responder:
    """Answers each request by the permission rules, then by the mode, then by asking the user."""

    def __init__(self, timeline: Timeline, mode: str, asker: Asker | None) -> None:
        self._timeline, self._mode, self._asker = timeline, mode, asker
        self.declined = 0  # permissions that nobody was there to give

    def answer_pending(self, api: ServerApi, session: str) -> None:
        """Answer a session's waiting requests. It goes one at a time, since one answer can settle others."""
        with settled():
            while requests := api.get(list[wire.Permission], f"/session/{session}/permission"):
                with settled():
                    self._permission(api, requests[0])
            for form in api.get(list[wire.Form], f"/session/{session}/form"):
                with settled():
                    self._question(api, form)

    def _permission(self, api: ServerApi, request: wire.Permission) -> None:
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
        answer = "allowed" if decision.allow else "denied"
        if by == "nobody":
            self.declined += 1
            answer = "declined"
        self._report(request.session_id, request.action, request.resources, answer, by)

    def _question(self, api: ServerApi, form: wire.Form) -> None:
        path, reason = f"/session/{form.session_id}/form/{form.id}", _UNANSWERED
        questions = [field.description or field.title for field in form.fields]
        if self._asker and (answer := self._asker.question(form)) is not None:
            try:
                api.call("POST", f"{path}/reply", {"answer": dict(answer)})
                return self._report(form.session_id, "question", questions, "answered", "user")
            except HttpStatusError as error:
                if error.status != 400:
                    raise
                reason = f"The user's answer did not fit. {error}"
                self._timeline.emit(entries.Notice, form.session_id, source="client", text=str(error))
        api.call("DELETE", path, message=reason)
        return self._report(form.session_id, "question", questions, "declined", "user" if self._asker else "nobody")

    def _report(self, session: str, action: str, resources: list[str], answer: str, by: str) -> None:
        self._timeline.emit(entries.Asked, session, action=action, resources=resources, answer=answer, by=by)


def _overridden(api: ServerApi, request: wire.Permission) -> list[wire.PermissionRule]:
    """Return the rules that would apply to a request without those of the mode."""
    session = api.session(request.session_id)
    agents = api.get(list[wire.Agent], "/agent", at=session.location.directory)
    agent = next((agent for agent in agents if agent.id == session.agent), agents[0])
    return [*agent.permissions, *modes.other_rules(session.permissions)]
