"""What the tests of the gates share."""

import contextlib
import itertools
import json
import os
import subprocess
import types
from pathlib import Path

from ocbb import dirs, registry
from ocbb.core.context import Project
from ocbb.core.events import Outcome, ToolCall, Verdict
from ocbb.core.host import Caller
from ocbb.policy import catalog
from ocbb.process import Cancel
from tests.support.tools import git

# A check that passes while app.txt says `good`.
CHECK = "#!/bin/sh\ngrep -q good app.txt && echo '1 passed, 0 failed' || { echo 'all fine'; exit 1; }\n"


def furnish(repo):
    repo.write("app.txt", "good\n")
    repo.write("run_tests.sh", CHECK).chmod(0o755)
    git(repo.root, "add", "-A")
    git(repo.root, "commit", "-qm", "start")


def verdict(readiness, **fields):
    block = {"reasoning": "I read the change", "evidence": ["app.txt:1 lacks a unit"], "readiness": readiness}
    return f"<CLOSURE>\n{json.dumps(block | fields)}\n</CLOSURE>"


class Desk:
    """The gates' listeners on a real project, with the host's part played by the test and commands run by bash."""

    version = "v1"

    def __init__(self, box, agent="bytes", **settings):
        os.makedirs(dirs.opencode_config(), exist_ok=True)
        Path(dirs.opencode_config(), "ocbb.json").write_text(json.dumps(settings))
        self.box, self.user = box, Caller("top", agent)
        self.parents, self.aborted, self._ids, self.project = {}, [], itertools.count(), None
        self.restart()
        self.ask()

    def restart(self):
        """A new worker."""
        if self.project:
            self.project.close()
        self.project = Project(str(self.box.root))
        self.listeners = [registry.load(name)(self.project, self) for name in catalog.LISTENERS]

    def session(self, session):
        return types.SimpleNamespace(parent=self.parents.get(session))

    def withheld(self, caller):
        return self.box.access.search()

    def abort(self, session, reason):
        self.aborted.append((session, reason))

    def tell(self, event, *arguments):
        return [answer for it in self.listeners if (answer := getattr(it, event)(*arguments))]

    def ask(self):
        self.tell("user_message", self.user, "go")

    def child(self, agent, parent=None):
        caller = Caller(f"child{next(self._ids)}", agent, parent=(parent or self.user).session)
        self.parents[caller.session] = caller.parent
        self.tell("user_message", caller, "your part")
        return caller

    @contextlib.contextmanager
    def calling(self, tool, arguments, caller=None, outcome=None, step=None):
        """Gives the call, and a list that ends up with the refusal or with what was added to the output."""
        number = str(next(self._ids))
        call = ToolCall(caller or self.user, number, tool, arguments, step or number)
        said = self.tell("before_tool", call)
        refusal = said and Outcome(said[0], failed=True)
        yield call, said
        said += self.tell("after_tool", call, refusal or (outcome or (lambda: Outcome("")))())

    def use(self, tool, arguments, outcome=None, caller=None):
        """One model request that makes one call."""
        with self.calling(tool, arguments, caller, lambda: outcome or Outcome("")) as (_, said):
            pass
        return "\n".join(said)

    def sh(self, command, caller=None, beside=None, step=None):
        """`beside` is a command that the same step runs at the same time."""

        def outcome():
            return Outcome(done.stdout, exit_code=done.returncode)

        with self.calling("bash", {"command": command}, caller, outcome, step) as (call, refused):
            assert not refused
            env = dict(os.environ)
            for added in self.tell("shell_environment", call):
                env |= added
            done = subprocess.run(["bash", "-c", command], cwd=self.box.root, env=env, capture_output=True, text=True)
            if beside:
                self.sh(beside, caller, step=call.step)

    def judge(self, text, caller=None):
        [found] = self.tell("stopping", caller or self.user, text, Cancel()) or [Verdict()]
        return found

    def stop(self, text="Done.", caller=None):
        """The verdict, carried out."""
        caller = caller or self.user
        found = self.judge(text, caller)
        if found.commit:
            found.commit()
        if not found.resume:
            self.tell("idle", caller, "finished")
        return found

    def passes(self):
        found = self.stop()
        return not found.resume and not found.notice
