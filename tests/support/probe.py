"""A worker with one more listener and one more tool, which record and use what the relay gives them."""

import json
import os
import sys

from ocbb import registry
from ocbb.cli.main import main
from ocbb.core.context import Image, Result
from ocbb.core.events import Listener, ListenerSpec, Verdict
from ocbb.core.tool import Arguments, Tool
from ocbb.hosts.opencode import hooks
from tests.support.model import PNG


def record(*event):
    with open(os.path.expanduser("~/events"), "a") as file:
        file.write(json.dumps(event) + "\n")


class Probe(Listener):
    def user_message(self, caller, text):
        record("user", caller, text)

    def before_tool(self, call):
        return "Not that one." if "forbidden" in (call.command or "") else None

    def after_tool(self, call, outcome):
        return f"[failed={outcome.failed} exit={outcome.exit_code} child={bool(outcome.child)}]"

    def command_environment(self, call):
        return {"PROBE": "probed"}

    def instructions(self, caller):
        return f"You are being probed, {caller.agent}."

    def stopping(self, caller, text, cancel):
        if "crash" in text:
            raise RuntimeError
        resume, notice = "Go on." if "too early" in text else None, "It is stuck." if "stuck" in text else None
        return Verdict(resume, notice, lambda: record("commit", caller, text), "for good" in text)

    def idle(self, caller, ending):
        record("idle", caller, ending)

    def compacting(self, caller):
        return "Keep the probe in mind."

    def deleted(self, session):
        record("deleted", None, session)


class ProbeTool(Tool):
    def call(self, values, context):
        host, session = context.host, context.caller.session
        seen = [context.caller, host.sessions(10), host.messages(session)]
        return Result(json.dumps(seen), {}, images=[Image("image/png", PNG)])


if __name__ == "__main__":
    registry.CORE["probe"] = lambda: ProbeTool("probe", "Look around.", Arguments, "read", None)
    hooks.Hooks._listeners = lambda self: [ListenerSpec("probe", Probe)]
    sys.exit(main())
