"""The Python client for OpenCode v2 threads."""

import contextlib
import itertools
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self, Unpack

from ocbb import dirs, invocation
from ocbb.errors import OcbbError
from ocbb.hosts.opencode.server.api import Endpoint, ServerApi, UnreachableError
from ocbb.hosts.opencode.server.catalog import Catalog
from ocbb.hosts.opencode.server.servers import ServerConnections
from ocbb.hosts.opencode.threads import history
from ocbb.hosts.opencode.threads.follow import Follower, Timing
from ocbb.hosts.opencode.threads.prompts import CheckedPrompt, Files, withdrawn_on_failure
from ocbb.hosts.opencode.threads.responder import Responder
from ocbb.hosts.opencode.threads.settings import Choices, TurnSettings
from ocbb.hosts.opencode.threads.timeline import Sink, Timeline
from ocbb.hosts.opencode.threads.turn import Turn, conclude, drop_verdict, replay, verdict
from ocbb.hosts.opencode.v2 import wire
from ocbb.threads import entries
from ocbb.threads.asking import Asker

if TYPE_CHECKING:
    from ocbb.hosts.opencode.threads.rewind import Rewound

_STOP_SECONDS = 60


class Options(Choices, total=False):
    """The keywords that `new` and `send` take."""

    files: Files
    skills: Sequence[str]
    timeout: float | None


class Thread(NamedTuple):
    """A thread's summary, as `list` and `info` return it."""

    id: str
    title: str
    state: str  # "running", "succeeded", "failed", "interrupted", "unmet", "unfinished" or "idle"
    directory: str
    agent: str | None
    model: str | None
    updated: datetime


class Threads:
    """The threads of one directory, on a running server or on a private one that lasts until `close`.

    `on_entry` gets the timeline as it happens. Without an `asker`, permissions and questions are declined.
    Wherever a thread's id is taken, "last" stands for the directory's most recently used thread.
    With `start_private`, the caller supplies the private server and stops it.
    """

    def __init__(
        self,
        directory: str | os.PathLike[str] = ".",
        *,
        server: str | None = None,
        private: bool = False,
        on_entry: Sink | None = None,
        asker: Asker | None = None,
        timing: Timing | None = None,
        start_private: Callable[[], Endpoint] | None = None,
    ) -> None:
        self.directory = os.path.realpath(directory if os.path.isabs(directory) else Path(invocation.cwd(), directory))
        if not os.path.isdir(self.directory):
            raise OcbbError(f"{self.directory} is not a directory.")
        self._servers = ServerConnections(self.directory, server, private=private, start_private=start_private)
        self._sink: Sink = on_entry or (lambda _: None)
        self._asker, self._timing = asker, timing or Timing()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections, and stop the private server if one was started."""
        self._servers.close()

    def new(self, text: str, *, title: str | None = None, **options: Unpack[Options]) -> Turn:
        """Start a thread, and wait for its first turn."""
        prompt, api = self._prompt(text, options), self._servers.api
        settings = TurnSettings(Catalog(api, self.directory), self.directory, None, options)
        thread = settings.create(api, title, text)
        try:
            item = prompt.enqueue(api, thread, "queue", settings.catalog, settings.model)
        except OcbbError:
            api.call("DELETE", f"/session/{thread}")
            raise
        with withdrawn_on_failure(api, thread, item):
            return self._run_prompt(thread, item, settings, options.get("timeout"))

    def send(self, thread: str, text: str, **options: Unpack[Options]) -> Turn:
        """Run the next turn, in the thread's own directory. What is not chosen anew stays as it was."""
        prompt = self._prompt(text, options)
        with self._idle(thread) as session:
            api, directory = self._servers.api, session.location.directory
            settings = TurnSettings(Catalog(api, directory), directory, session, options)
            item = prompt.enqueue(api, session.id, "queue", settings.catalog, settings.model)
            with withdrawn_on_failure(api, session.id, item):
                settings.update(api, session)
                drop_verdict(api, session.id)
                return self._run_prompt(session.id, item, settings, options.get("timeout"))

    def steer(self, thread: str, text: str, *, files: Files = (), skills: Sequence[str] = ()) -> None:
        """Add to the running turn. The agent gets it at its next step."""
        prompt, thread = CheckedPrompt(text, files, self.directory, skills), self._id(thread)
        if api := self._servers.running(thread):
            item = None
            with _unless_ended(api):
                session = api.session(thread)
                catalog = Catalog(api, session.location.directory)
                item = prompt.enqueue(api, thread, "steer", catalog, catalog.find(session.model) if files else None)
            if item and self._servers.running(thread):
                return
            self._servers.api.withdraw(thread)
            if item and any(item.id == seen.id for seen in self._servers.api.recent(thread, item.time.created, None)):
                return
        self._servers.api.session(thread)
        raise OcbbError(f"No turn of {thread} is running. Start one with `ocbb thread send`.")

    def stop(self, thread: str) -> bool:
        """Interrupt the running turn and its subagents, and wait until they have stopped. False if none ran."""
        thread = self._id(thread)
        if not (api := self._servers.running(thread)):
            self._servers.api.session(thread)
            return False
        deadline = time.monotonic() + _STOP_SECONDS
        with _unless_ended(api):
            while busy := api.active() & {thread, *(child.id for child in api.descendants(thread))}:
                if time.monotonic() > deadline:
                    raise OcbbError(f"{thread} did not stop within {_STOP_SECONDS} s. Restart its server.")
                for session in sorted(busy, key=lambda session: session != thread):  # the thread itself first
                    api.interrupt(session)
                time.sleep(0.05)
        return True

    def fork(self, thread: str, *, at: int | None = None, title: str | None = None) -> str:
        """Copy the turns up to and including `at`, by default all, into a new thread. Files are left alone."""
        api, thread, body = self._servers.api, self._id(thread), {}
        turns = self._turns(thread)
        history.check(at := len(turns) if at is None else at, turns)
        if at < len(turns):
            body["before"] = turns[at][0].id
        elif self._servers.running(thread):
            raise OcbbError(f"Turn {at} is still running. Wait for it, or fork an earlier one with --at.")
        fork = api.data(wire.Session, "POST", f"/session/{thread}/fork", body).id
        drop_verdict(api, fork)
        if title:
            self.rename(fork, title)
        return fork

    def rewind(
        self, thread: str, to: int, *, files: bool = True, force: bool = False, dry_run: bool = False
    ) -> "Rewound":
        """Drop the turns after `to`, and put back the files that their edit tools wrote. 0 drops every turn."""
        from ocbb.hosts.opencode.threads.rewind import Rewound, rewind

        with self._idle(thread) as session:
            turns = self._turns(session.id)
            history.check(to, turns, lowest=0)
            if to == len(turns):
                return Rewound(0, [], [])
            done = rewind(self._servers.api, session, turns[to:], files=files, force=force, dry_run=dry_run)
            if not dry_run:
                drop_verdict(self._servers.api, session.id)
            return done

    def compact(self, thread: str) -> Turn:
        """Have the model summarise the thread, to free its context."""
        with self._idle(thread) as session:
            api, path, directory = self._servers.api, f"/session/{session.id}", session.location.directory
            if not (last := next(api.pages(wire.HistoryRecord, f"{path}/message", 1), None)):
                raise OcbbError(f"{session.id} has no turn to compact.")
            settings = TurnSettings(Catalog(api, directory), directory, session, {})
            timeline = Timeline(session.id, self._sink, last.time.created + 1)
            return self._run(timeline, settings, lambda: api.call("POST", f"{path}/compact", {}), None)

    def rename(self, thread: str, title: str) -> None:
        if not title.strip():
            raise OcbbError("The title is empty.")
        self._servers.api.call("PATCH", f"/session/{self._session(thread).id}", {"title": title})

    def discard(self, thread: str) -> None:
        """Stop a thread and delete it with its subagents' sessions. Files and forks stay."""
        self.stop(thread := self._id(thread))
        self._servers.api.call("DELETE", f"/session/{thread}")

    def skills(self) -> Sequence[wire.Skill]:
        """List the skills that a prompt in this directory can activate."""
        return Catalog(self._servers.api, self.directory).skills

    def info(self, thread: str) -> Thread:
        return self._describe(self._session(thread))

    def list(self, *, everywhere: bool = False, limit: int | None = None) -> Sequence[Thread]:
        """List the threads, most recently used first, without subagents' sessions."""
        where = None if everywhere else self.directory
        sessions = self._servers.api.pages(wire.Session, "/session", parentID="null", directory=where)
        return [self._describe(session) for session in itertools.islice(sessions, limit)]

    def show(self, thread: str, *, turn: int | None = None) -> Sequence[entries.Entry]:
        """Return the recorded timeline of one turn, or of all. A turn that has not ended has no `End`."""
        turns = self._turns(thread := self._id(thread))
        return replay(self._servers.api, thread, turns, turn)

    def diff(self, thread: str, *, turn: int | None = None) -> Sequence[entries.Patch]:
        """Return what one turn changed, or the thread from its first turn to its last. Nothing is cut."""
        turns = self._turns(thread := self._id(thread))
        if turn is not None:
            history.check(turn, turns)
            turns = [turns[turn - 1]]
        patches = history.diff(self._servers.api, thread, [message for messages in turns for message in messages])
        if patches is None:
            raise OcbbError(
                "No changes were recorded: OpenCode does that only in a git repository, with `snapshot` on."
            )
        return patches

    def _prompt(self, text: str, options: Options) -> CheckedPrompt:
        """Check a turn's text and options, before any server is started."""
        if unknown := options.keys() - Options.__optional_keys__:
            raise TypeError(f"Unknown options: {', '.join(sorted(unknown))}")
        if (seconds := options.get("timeout")) is not None and not 0 < seconds < 10**7:
            raise OcbbError("The time limit must be a number of seconds above 0 and below ten million.")
        return CheckedPrompt(text, options.get("files", ()), self.directory, options.get("skills", ()))

    def _id(self, thread: str) -> str:
        """Check a thread's id, or look up the one that "last" stands for."""
        if thread == "last":
            if found := self.list(limit=1):
                return found[0].id
            raise OcbbError(f"There is no thread in {self.directory} yet. Start one with `ocbb thread new`.")
        if not re.fullmatch(r"ses[\w-]{1,100}", thread, re.ASCII):
            raise OcbbError(f"{thread[:80]!r} is no thread's id. Give `last`, or an id from `ocbb thread list`.")
        return thread

    def _session(self, thread: str) -> wire.Session:
        thread = self._id(thread)
        return self._servers.api.session(thread)

    @contextlib.contextmanager
    def _idle(self, thread: str) -> Iterator[wire.Session]:
        """Lock a thread and yield its session. A thread with a running turn is refused."""
        with _locked(thread := self._id(thread)):
            session = self._session(thread)
            if self._servers.running(thread):
                raise _busy_error(thread)
            if not os.path.isdir(session.location.directory):
                raise OcbbError(f"The thread's directory, {session.location.directory}, is gone. Restore it first.")
            yield session

    def _turns(self, thread: str) -> Sequence[history.Messages]:
        return history.turns(self._servers.api.messages(self._session(thread).id))

    def _describe(self, session: wire.Session) -> Thread:
        state = session.outcome or "idle"
        unfinished = session.time.busy > session.time.idle
        if unfinished and self._servers.running(session.id):
            state = "running"
        elif verdict(session).get("unmet"):
            state = "unmet"
        elif unfinished:
            state = "unfinished"
        elif session.time.updated > session.time.idle:  # a fork or a rewind leaves the session's outcome behind
            ends = self._servers.api.pages(wire.HistoryRecord, f"/session/{session.id}/message", 1, type="idle")
            state = next((end.outcome for end in ends), "idle")
        model = session.model.name if session.model else None
        updated = datetime.fromtimestamp(session.time.updated / 1000, UTC)
        return Thread(session.id, session.title, state, session.location.directory, session.agent, model, updated)

    def _run_prompt(self, thread: str, item: wire.Input, settings: TurnSettings, seconds: float | None) -> Turn:
        """Run the turn for a prompt that waits in the inbox."""

        def wake() -> None:
            self._servers.api.call("PATCH", f"/session/{thread}/inbox/{item.id}", {"delivery": "steer"})

        timeline = Timeline(thread, self._sink, item.time.created)
        timeline.opening = item.id
        return self._run(timeline, settings, wake, seconds)

    def _run(
        self, timeline: Timeline, settings: TurnSettings, wake: Callable[[], object], seconds: float | None
    ) -> Turn:
        """Start a turn by calling `wake`, and follow it to its end."""

        def begin() -> None:
            with contextlib.suppress(UnreachableError):  # it may have arrived; the record will tell
                wake()
            # Only now, so that whoever reads the thread's id there can steer or stop it at once.
            settings.announce(timeline, self._servers.api.endpoint.origin)

        responder = Responder(timeline, settings.policy.mode, self._asker)
        follower = Follower(self._servers, timeline, responder, self._timing)
        follower.run(begin, seconds)
        result = conclude(self._servers, timeline, settings.catalog, follower, responder.declined)
        if follower.signal:
            raise follower.signal
        return result


def _busy_error(thread: str) -> OcbbError:
    return OcbbError(f"A turn of {thread} is running. Wait for it, or use `ocbb thread steer` or `stop`.")


@contextlib.contextmanager
def _unless_ended(api: ServerApi) -> Iterator[None]:
    """Leave the block quietly if a private server goes away, which it does as soon as its turn ends."""
    try:
        yield
    except UnreachableError:
        if api.endpoint.origin != "private":
            raise


@contextlib.contextmanager
def _locked(thread: str) -> Iterator[None]:
    """Hold a thread's file lock, without waiting for it. Two private servers could otherwise both run the thread."""
    import filelock

    lock = filelock.FileLock(os.path.join(dirs.private("threads"), thread))
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout as error:
        raise _busy_error(thread) from error
    try:
        yield
    finally:
        lock.release()
