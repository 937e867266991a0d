"""Past sessions held in memory, for the cases that would take a real host hundreds of turns or weeks."""

import itertools
import time

from ocbb import registry
from ocbb.core.context import Context
from ocbb.core.host import Caller, Message, SessionInfo
from ocbb.errors import OcbbError
from ocbb.hosts.opencode.v1.api import V1Api
from ocbb.hosts.opencode.v2.api import V2Api
from ocbb.process import Cancel

LONG_AGO = time.time() - 30 * 86_400


class History:
    def __init__(self, box, version="v1"):
        self.box = box
        self.play_host(version)
        self.infos, self.transcripts = {}, {}
        self.fetched, self.started, self.notices = [], [], []
        self._clock = itertools.count(LONG_AGO)

    def play_host(self, version):
        self.history_id = version
        self.capabilities = {"v1": V1Api, "v2": V2Api}[version].capabilities

    def say(self, session, text, role="assistant", tools=(), directory=None, parent=None, now=None):
        now = now or next(self._clock)
        message = Message(f"msg_{int(next(self._clock)):012d}", role, text, now, "bytes", tools)
        self.transcripts.setdefault(session, []).append(message)
        directory = str(directory or self.box.root)
        self.infos[session] = SessionInfo(
            session, parent, "A title", "bytes", "a/b", None, now, now, directory, "global"
        )
        return message

    def session(self, session):
        if session not in self.infos:
            raise OcbbError(f"Session not found: {session}")
        return self.infos[session]

    def sessions(self, limit):
        return sorted(self.infos.values(), key=lambda info: -info.updated)[:limit]

    def messages(self, session):
        self.fetched.append(session)
        if session not in self.transcripts:
            raise OcbbError("The host failed.")
        return list(self.transcripts[session])

    def start(self, title, text):
        self.started.append((title, text))

    def notify(self, session, text):
        self.notices.append(text)

    def call_tool(self, tool, **arguments):
        context = Context(self.box.project, self.box.access, Cancel(), None, self, Caller("ses_now", "bytes"))
        return registry.named(tool).call(arguments, context)

    def text(self, tool, **arguments):
        return self.call_tool(tool, **arguments).full_text
