"""`ocbb acp`, started from BB's entry by a real ACP client, with the plugin not installed."""

import asyncio
import json
import re

import acp
import pytest
from acp.schema import AllowedOutcome, RequestPermissionResponse, TextContentBlock


class Client:
    """Allows the first request and refuses the rest."""

    def __init__(self):
        self.updates, self.questions = [], []

    async def session_update(self, session_id, update, **_):
        self.updates.append(update.model_dump())

    async def request_permission(self, session_id, tool_call, options, **_):
        kind = "reject_once" if self.questions else "allow_once"
        self.questions.append(tool_call.model_dump())
        choice = next(option.option_id for option in options if option.kind == kind)
        return RequestPermissionResponse(outcome=AllowedOutcome(outcome="selected", option_id=choice))

    def commands(self):
        return {command["name"] for update in self.updates for command in update.get("available_commands", ())}


def append(line):
    return "edit", {"filePath": "a.txt", "edits": [{"op": "append", "lines": line}]}


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_agents_commands_tools_and_questions_come_through(lab, version):
    lab.put("opencode", "v1")
    lab.configure(permission={"edit": "ask"})
    lab.env["OPENCODE_CONFIG_CONTENT"] = '{/* the user\'s own */ "agent": {"mine": {"mode": "primary"}}}'
    entry, client = json.loads(lab.run("bb", "--opencode", version)), Client()
    search = "grep", {"pattern": "one", "output_mode": "content"}
    lab.script("the task", search, append("two"), append("three"))
    lab.script("a-branch", "Looks good.")

    async def talk():
        launch = acp.spawn_agent_process(client, entry["command"], *entry["args"], env=lab.env, cwd=lab.project)
        async with launch as (agent, _):
            await agent.initialize(protocol_version=acp.PROTOCOL_VERSION)
            session = await agent.new_session(cwd=str(lab.project), mcp_servers=[])
            for text in ("the task", "/review a-branch"):
                await agent.prompt(session_id=session.session_id, prompt=[TextContentBlock(type="text", text=text)])
            return session.model_dump()

    session = asyncio.run(asyncio.wait_for(talk(), 180))
    modes = next(option for option in session["config_options"] if option["id"] == "mode")
    assert (modes["current_value"], {choice["value"] for choice in modes["options"]}) == (
        "bytes",
        {"bytes", "build", "plan", "mine"},
    )
    assert {"review", "setup-models"} <= client.commands()
    assert re.search(r"(?m)^1[a-z]{4}\|", lab.model.outputs("the task")[0])
    assert (len(client.questions), (lab.project / "a.txt").read_text()) == (2, "one\ntwo\n")
    reviewer = {tool["function"]["name"] for tool in lab.model.requests["a-branch"][0]["tools"]}
    assert "git" in reviewer and "edit" not in reviewer
    assert not (lab.host.config_dir / "plugins").exists()
