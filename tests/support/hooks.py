"""Plays a client's side of `ocbb hook`, with events in the shapes that the real clients were seen to send."""

import contextlib
import itertools
import json
import os
import subprocess
from pathlib import Path

from ocbb import dirs
from ocbb.core.context import Project
from ocbb.hosts.hooks import session
from ocbb.hosts.hooks.answer import answer
from ocbb.process import Cancel


def configure(**settings):
    os.makedirs(dirs.opencode_config(), exist_ok=True)
    Path(dirs.opencode_config(), "ocbb.json").write_text(json.dumps(settings))


def refusal(reply):
    """The reason for which an answer refuses a call, in any client's format."""
    return reply.get("hookSpecificOutput", {}).get("permissionDecisionReason") or reply.get("reason")


def added(reply):
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


class Played:
    """A session of Claude Code. Each event gets a new project, as in a new process, unless `project` is set."""

    name = "claude"
    shell = "Bash"
    prompt_event, before_event, after_event, stop_event = "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"
    turn_field = "prompt_id"
    own_prefix = "mcp__ocbb__"

    def __init__(self, root, session_id="session"):
        self.root, self.session, self.project = root, session_id, None
        self.turn = 0
        self._ids = itertools.count()

    def event(self, name, **fields):
        common = {"session_id": self.session, "cwd": str(self.root), "hook_event_name": name}
        turn = {self.turn_field: f"turn{self.turn}"} if self.turn_field else {}
        return json.dumps(common | turn | fields).encode()

    def send(self, name, installation="", **fields):
        text = answer(self.name, self.event(name, **fields), installation, self._open, Cancel())
        assert "allow" not in text
        assert "updatedInput" not in text or fields["tool_name"].startswith(self.own_prefix)
        return json.loads(text or "{}")

    def _open(self, directory):
        return contextlib.nullcontext(self.project) if self.project else contextlib.closing(Project(directory))

    def ask(self, text="go", joins=False):
        self.turn += not joins
        return self.send(self.prompt_event, prompt=text)

    def call(self, tool, arguments, **fields):
        return {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"call{next(self._ids)}", **fields}

    def command(self, line, **fields):
        return self.call(self.shell, {"command": line}, **fields)

    def before(self, call):
        return self.send(self.before_event, **call)

    def after(self, call, output="", code=0):
        if code:
            return self.send("PostToolUseFailure", **call, error=f"Exit code {code}\n{output}", is_interrupt=False)
        return self.send(self.after_event, **call, tool_response={"stdout": output, "stderr": "", "interrupted": False})

    def sh(self, line, **fields):
        """Run a command between its two events. Return the answer that refused it, or else the one after it."""
        call = self.command(line, **fields)
        if refusal(reply := self.before(call)):
            return reply
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(["bash", "-c", line], cwd=fields.get("cwd", self.root), text=True, **streams)
        return self.after(call, done.stdout, done.returncode)

    def stop(self, text="Done.", **fields):
        return self.send(self.stop_event, last_assistant_message=text, **fields)

    @property
    def status(self):
        return session.result(str(self.root), self.session).status


class PlayedCodex(Played):
    name = "codex"
    turn_field = "turn_id"

    def after(self, call, output="", code=0):
        item = {"type": "CommandExecution", "id": call["tool_use_id"], "aggregated_output": output, "exit_code": code}
        path = Path(os.environ["HOME"], "rollout.jsonl")
        with path.open("a") as file:
            print(json.dumps({"type": "event_msg", "payload": {"type": "item_completed", "item": item}}), file=file)
            print(json.dumps({"type": "response_item", "payload": {"call_id": call["tool_use_id"]}}), file=file)
        return self.send(self.after_event, **call, tool_response=output, transcript_path=str(path))


class PlayedGemini(Played):
    name = "gemini"
    shell = "run_shell_command"
    prompt_event, before_event, after_event, stop_event = "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent"
    turn_field = None
    own_prefix = "mcp_ocbb_"
    said = ""

    def ask(self, text="go", joins=False):
        self.said = ""
        return super().ask(text)

    def call(self, tool, arguments, **fields):
        return {"tool_name": tool, "tool_input": arguments, **fields}

    def after(self, call, output="", code=0):
        lines = [f"Output: {output.strip() or '(empty)'}", f"Process Group PGID: {next(self._ids)}"]
        if code:
            lines.insert(1, f"Exit Code: {code}")
        content = "\n".join(["<untrusted_context>", *lines, "</untrusted_context>"])
        return self.send(self.after_event, **call, tool_response={"llmContent": content, "returnDisplay": output})

    def stop(self, text="Done."):
        self.said = f"{self.said}\n{text}".strip()
        reply = self.send(self.stop_event, prompt_response=self.said)
        if "reason" in reply:
            self.send(self.prompt_event, prompt=reply["reason"])
        return reply


PLAYED = {played.name: played for played in (Played, PlayedCodex, PlayedGemini)}
