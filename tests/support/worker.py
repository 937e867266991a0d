"""The plugin's side of the worker protocol, for a v1 host that grants everything."""

import json
import subprocess

from tests.support.tools import OCBB


class WorkerClient:
    def __init__(self, root, worktree=None):
        command = [*OCBB, "worker", "--host=v1", f"--worktree={worktree or root}"]
        self.process = subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.rules = [{"permission": "*", "pattern": "*", "action": "allow"}]
        self.formatter = None
        self.questions = []
        self._openings = {}

    def send(self, message):
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    def receive(self):
        while "call" in (message := json.loads(self.process.stdout.readline())):
            self.send({"reply": message["call"], "error": "There is no host."})
        return message

    def request(self, method, **params):
        if method == "call":
            params["answers"] = {"rules": self.rules}
            self._ask_ahead(params)
        self.send({"id": 0, "method": method, "params": params})
        while "ask" in (message := self.receive()):
            self.questions += [message["params"]] * (message["ask"] == "permission")
            self.send({"answer": 0, "result": self.rules if message["ask"] == "rules" else None})
        if method == "hello":
            self._openings = {tool["name"]: tool["opening"] for tool in message["result"]["tools"]}
        return message

    def _ask_ahead(self, params):
        opening = self._openings.get(params["tool"])
        if opening and isinstance(pattern := params["args"].get("pattern"), str):
            params["granted"] = {**opening["question"], "patterns": [pattern], "metadata": {"pattern": pattern}}
            self.questions.append(params["granted"])

    def call(self, tool, **arguments):
        reply = self.request("call", tool=tool, args=arguments, formatter=self.formatter)
        return reply.get("error") or reply["result"]["output"]

    def close(self):
        self.process.stdin.close()
        self.process.wait(20)
        self.process.stdout.close()
