"""What the tests of the gates share."""

import contextlib
import itertools
import json
import os
import subprocess
from pathlib import Path

from ocbb import dirs
from ocbb.core.context import Project
from ocbb.core.dispatcher import Dispatcher
from ocbb.core.events import ListenerSpec, ToolOutcome, Verdict
from ocbb.core.host import Caller, HostCapabilities
from ocbb.hosts.opencode import tool_calls
from ocbb.hosts.opencode.hints import Hints
from ocbb.policy import catalog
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
    """The dispatcher and the policy's listeners on a real project. The test plays the host, and bash runs commands."""

    name = "the test"
    capabilities = HostCapabilities(resumes_silent_stops=False)
    process_id = 1

    def __init__(self, box, agent="bytes", **settings):
        os.makedirs(dirs.opencode_config(), exist_ok=True)
        Path(dirs.opencode_config(), "ocbb.json").write_text(json.dumps(settings))
        self.box, self.user = box, Caller("top", agent)
        self.parents, self.aborted, self._ids, self.project = {}, [], itertools.count(), None
        self.notices, self.unverified = [], {}
        self.restart()
        self.ask()

    def restart(self):
        """A new worker."""
        if self.project:
            self.project.close()
        self.project = Project(str(self.box.root))
        hints = ListenerSpec("hints", lambda project, host: Hints(project, host, "filePath"))
        self.dispatcher = Dispatcher(self.project, self, lambda: [*catalog.listeners(self.project.config), hints])

    def root(self, session):
        return self.root(self.parents[session]) if session in self.parents else session

    def withheld(self, caller):
        return self.box.access.search()

    def abort(self, session, reason):
        self.aborted.append((session, reason))

    def notify(self, session, text):
        self.notices.append(text)

    def alert(self, session, text):
        raise AssertionError(text)

    def record_unverified(self, session, reasons, notice=""):
        self.unverified[session] = list(reasons)

    def ask(self, text="go"):
        self.dispatcher.user_message(self.user, text)

    def child(self, agent, parent=None):
        caller = Caller(f"child{next(self._ids)}", agent, parent=(parent or self.user).session)
        self.parents[caller.session] = caller.parent
        self.dispatcher.user_message(caller, "your part")
        return caller

    @contextlib.contextmanager
    def calling(self, tool, arguments, caller=None, outcome=None, step=None):
        """Gives the call, and a list that ends up with the refusal or with what was added to the output."""
        number = str(next(self._ids))
        call = tool_calls.translate(caller or self.user, number, tool, arguments, step or number)
        refusal = self.dispatcher.before_tool(call)
        said = [refusal] if refusal else []
        yield call, said
        if refusal:
            said += self.dispatcher.after_tool(call, ToolOutcome(refusal, failed=True))
        else:
            said += self.dispatcher.after_tool(call, outcome() if outcome else ToolOutcome(""))

    def use(self, tool, arguments, outcome=None, caller=None):
        """One model request that makes one call."""
        with self.calling(tool, arguments, caller, lambda: outcome or ToolOutcome("")) as (_, said):
            pass
        return "\n".join(said)

    def sh(self, command, caller=None, beside=None, step=None):
        """`beside` is a command that the same step runs at the same time."""

        def outcome():
            return ToolOutcome(done.stdout, exit_code=done.returncode)

        with self.calling("bash", {"command": command}, caller, outcome, step) as (call, refused):
            assert not refused
            env = os.environ | self.dispatcher.command_environment(call)
            streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            done = subprocess.run(["bash", "-c", command], cwd=self.box.root, env=env, text=True, **streams)
            if beside:
                self.sh(beside, caller, step=call.step)
        return done

    def write(self, name, text, caller=None):
        """Write a file as the host's own tool would."""
        with self.calling("write", {"filePath": name, "content": text}, caller):
            self.box.write(name, text)

    def judge(self, text, caller=None):
        [found] = self.dispatcher.stopping(caller or self.user, text) or [Verdict()]
        return found

    def stop(self, text="Done.", caller=None):
        """The verdict, carried out."""
        caller = caller or self.user
        found = self.judge(text, caller)
        self.dispatcher.commit(caller.session, [found])
        if not found.resume:
            self.dispatcher.idle(caller, "finished")
        return found

    def passes(self):
        found = self.stop()
        return not found.resume and not found.notice
