"""The contenders: ocbb through each interface, the bare programs, and the JavaScript peers."""

import json
import subprocess
import tempfile
from pathlib import Path

from ocbb.binaries import catalog, locate
from tests.support.tools import OCBB
from tests.support.worker import WorkerClient


class _Lines:
    def __init__(self, command, directory):
        self.process = subprocess.Popen(command, cwd=directory, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def exchange(self, message, answered=True):
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline()) if answered else None

    def close(self):
        self.process.communicate()


class Peers(_Lines):
    def __init__(self):
        super().__init__(["node", "peers.js"], Path(__file__).parent)

    def ask(self, method, argument):
        return self.exchange([method, argument])

    def call(self, tool, pattern, **_):
        return float(self.ask(tool, pattern))


class Mcp(_Lines):
    def __init__(self, root):
        super().__init__([*OCBB, "mcp"], root)
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
        self.exchange({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello})
        self.exchange({"jsonrpc": "2.0", "method": "notifications/initialized"}, answered=False)

    def call(self, tool, **arguments):
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        result = self.exchange(request)["result"]
        assert not result["isError"], result
        return result["content"][0]["text"]


# What OpenCode v1 sends for its primary agent when the user has set no rule.
_USUAL_RULES = [
    ("*", "*", "allow"),
    *((permission, "*", "ask") for permission in ("doom_loop", "external_directory")),
    *((permission, "*", "deny") for permission in ("question", "plan_enter", "plan_exit")),
    ("read", "*", "allow"),
    ("read", "*.env", "ask"),
    ("read", "*.env.*", "ask"),
    ("read", "*.env.example", "allow"),
    ("question", "*", "allow"),
    ("external_directory", f"{Path.home()}/.local/share/opencode/tool-output/*", "allow"),
    ("external_directory", f"{tempfile.gettempdir()}/opencode/*", "allow"),
]


class Worker(WorkerClient):
    def __init__(self, root):
        super().__init__(root)
        rules = [*_USUAL_RULES, ("external_directory", f"{root}.ocbb-worktrees/*", "allow")]
        self.rules = [dict(zip(("permission", "pattern", "action"), rule, strict=True)) for rule in rules]

    def call(self, tool, **arguments):
        reply = self.request("call", tool=tool, args=arguments, formatter=None)
        assert "result" in reply, reply
        return reply["result"]["output"]


class Cli:
    def __init__(self, root):
        self._root = root

    def call(self, tool, **arguments):
        return self._run(*OCBB, "tool", tool, "--input", json.dumps(arguments))

    def _run(self, *command):
        done = subprocess.run(command, cwd=self._root, stdin=subprocess.DEVNULL, capture_output=True)
        assert done.returncode in (0, 1), done.stderr
        return done.stdout.decode(errors="replace")


class Bare(Cli):
    """ripgrep and ast-grep on the same files, with their output read and dropped."""

    def call(self, tool, pattern, lang=None, **_):
        if tool == "ast_grep_search":
            return self._run(locate.require(catalog.AST_GREP).path, "run", "--lang", lang, "--pattern", pattern, ".")
        flags = ["--files", "--glob", pattern] if tool == "glob" else ["--line-number", "--regexp", pattern]
        return self._run(locate.require(catalog.RG).path, "--no-config", "--hidden", "--glob=!.git", *flags, ".")
