"""The plugin's worker: JSON lines in both directions over standard input and output.

    plugin -> worker   {id, method, params}   {cancel: id}   {answer: id, result | refused}   {reply: n, result | error}
                       {notice, about}
    worker -> plugin   {id, result | error}   {id, ask, params}   {call: n, path, argument}

A notice gets no answer, and takes effect before anything that follows it.
Requests run side by side. A request may ask the plugin one thing at a time, and waits for the answer. To save that
round trip, the plugin may send answers ahead in `params.answers`, and a question that the host has granted for this
call in `params.granted`.
Any thread may call a method of the host at any time.
"""

import contextlib
import itertools
import json
import os
import queue
import sys
import threading
from typing import Any, BinaryIO

from ocbb import invocation, log
from ocbb.errors import OcbbError
from ocbb.hosts.opencode.hosts import HOSTS, Host
from ocbb.hosts.opencode.plugin_connection import PluginConnection
from ocbb.process import Cancel
from ocbb.serve.service import CallFailure, Service

Message = dict[str, Any]
_GONE = {"error": "OpenCode has ended."}


class Worker:
    """Serves one plugin: runs its requests on threads, and carries questions and calls back to it."""

    def __init__(self, service: Service, host: Host, output: BinaryIO) -> None:
        self._service = service
        self.connection = PluginConnection(host, service.project, self._call_host)
        self._output = output
        self._writing = threading.Lock()
        self._calls: dict[int, tuple[Cancel, queue.SimpleQueue[Message]]] = {}
        self._replies: dict[int, queue.SimpleQueue[Message]] = {}
        self._numbers = itertools.count(1)
        self._gone = False
        self._requests: queue.SimpleQueue[Message] = queue.SimpleQueue()
        self._spare = threading.Semaphore(0)  # counts the threads that wait for a request

    def receive(self, line: bytes) -> None:
        """Act on one line from the plugin, without waiting for any request to finish."""
        try:
            message = json.loads(line)
            if message.get("method") == "recall":  # in force before the request that follows it
                self.connection.recall(message["params"])
            elif "notice" in message:
                self.connection.ordering.notice(message["notice"], message["about"])
            elif "method" in message:
                self._calls[message["id"]] = Cancel(), queue.SimpleQueue()
                self._requests.put(message)
                if not self._spare.acquire(blocking=False):
                    invocation.Thread(target=self._work, daemon=True).start()
            elif call := self._calls.get(message.get("cancel")):
                call[0].set()
            elif call := self._calls.get(message.get("answer")):
                call[1].put(message)
            elif waiting := self._replies.get(message.get("reply")):
                waiting.put(message)
        except (ValueError, TypeError, KeyError, AttributeError):
            log.logger().warning("the worker dropped a malformed message")

    def hang_up(self) -> None:
        """Fail every call to the host, now and from now on, because the host has ended."""
        self._gone = True
        for waiting in list(self._replies.values()):
            waiting.put(_GONE)

    def _call_host(self, path: str, argument: object) -> Any:
        """Call a method of the host's API through the plugin, and wait for the result."""
        number = next(self._numbers)
        waiting = self._replies[number] = queue.SimpleQueue()
        self._send({"call": number, "path": path, "argument": argument})
        reply = _GONE if self._gone else waiting.get()
        del self._replies[number]
        if "error" in reply:
            raise OcbbError(f"OpenCode's {path} failed: {reply['error']}")
        return reply.get("result")

    def _work(self) -> None:
        """Run requests one after another, for ever.

        A thread is kept because every model request waits for one. An executor's threads would hold up the exit.
        """
        while True:
            self._run(self._requests.get())
            self._spare.release()

    def _run(self, message: Message) -> None:
        """Run one request, and send its result or its error."""
        number, method = message["id"], message["method"]
        cancel, answers = self._calls[number]
        params = message.get("params", {})

        def relay(ask: str, question: object) -> Any:
            if ask in params.get("answers", ()):
                return params["answers"][ask]
            if ask == "permission" and question == params.get("granted"):
                return None
            self._send({"id": number, "ask": ask, "params": question})
            with cancel.runs(lambda: answers.put({})):
                answer = answers.get()
            cancel.check()
            if "result" not in answer:
                raise OcbbError("The host refused.")
            return answer["result"]

        outcome = self._service.attempt(
            params.get("tool") or params.get("name", method),
            cancel,
            lambda: self.connection.handle(method, params, relay, cancel),
        )
        del self._calls[number]
        if isinstance(outcome, CallFailure):
            self._send({"id": number, "error": outcome.message})
        else:
            self._send({"id": number, "result": outcome})

    def _send(self, message: Message) -> None:
        line = json.dumps(message).encode() + b"\n"
        with self._writing, contextlib.suppress(OSError):  # the host is gone, and the input ends next
            self._output.write(line)
            self._output.flush()


def serve(host: str, worktree: str, *, tools_only: bool = False) -> None:
    """Serve until the input ends, which is how the worker learns that its host is gone."""
    # Nothing but the protocol may reach the real standard output.
    with os.fdopen(os.dup(1), "wb") as output, invocation.acting_for(invocation.current()):
        os.dup2(2, 1)
        service = Service(invocation.cwd(), f"worker for OpenCode {host}", tools_only=tools_only)
        worker = Worker(service, HOSTS[host](invocation.cwd(), worktree), output)
        try:
            for line in sys.stdin.buffer:
                worker.receive(line)
        finally:
            worker.hang_up()
            service.close(worker.connection.close)
