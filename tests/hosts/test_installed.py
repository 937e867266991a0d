"""Each thing that `ocbb add` installs takes effect in a real host."""

import json
import shlex

import pytest

from ocbb.install import api
from tests.support.configs import AWKWARD
from tests.support.mcp_servers import ECHO, remote_echo
from tests.support.model import text_of
from tests.support.opencode import wait_for

WORDS = " ".join([*AWKWARD, "__HOOK__"])
SCRIPT = """
const mark = (host: string) => process.getBuiltinModule("node:fs").writeFileSync("verbatim", host)
async function setup(ctx: any) {
  if (!ctx.tool) return
  mark("v2")
  await ctx.session.hook("compaction", (event: any) => void (event.result = { summary: "So far, so good." }))
}
export default { id: "mine", server: async () => (mark("v1"), {}), setup }
"""


def payloads(repo, name):
    path = repo.root / name
    return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []


def test_hooks(bare_host, repo):
    host = bare_host
    repo.fill({"a.txt": "one\n", "private.txt": "hidden\n"})
    refuse = f"if grep -q forbidden; then printf %s {shlex.quote(WORDS)} >&2; exit 2; fi"
    api.add_hook("guard", refuse, on="before", tools=["Bash"])
    api.add_hook("guard", "cat >> all", on="before", project=repo.root)
    api.add_hook("several", "cat >> several", on="after", tools=["glob", "read", WORDS])
    api.add_hook("pattern", "echo look again; exit 1", on="after", regex='^(?<a>re[a/]d|"`)$')
    api.add_hook("slow", "sleep 100", on="before", tools=["write"], timeout=0.2)
    api.add_hook("idle", "cat >> idle", on="session.idle")
    api.add_script("mine", SCRIPT)

    def script():
        blocked = yield host.shell, {"command": "touch forbidden"}
        assert WORDS in (json.loads(blocked)["error"]["message"] if host.version == "v2" else blocked)
        assert (yield host.shell, {"command": "echo fine"}).strip() == "fine"
        read = yield "read", {host.path_key: "a.txt"}
        assert "one" in read and read.endswith("Hook pattern exited with 1. look again")
        assert "did not finish in 0.2 s" in (yield "write", {host.path_key: "late", "content": "x"})

    host.play(script)
    assert not (repo.root / "forbidden").exists() and not (repo.root / "late").exists()
    seen = [(payload["tool"], payload["args"].get("command")) for payload in payloads(repo, "all")]
    assert {("bash", "echo fine"), ("read", None)} <= set(seen)
    [after] = payloads(repo, "several")
    assert "one" in after.pop("output") and after.pop("callID")
    assert after == {
        "version": 1,
        "hook": "several",
        "event": "after",
        "host": host.version,
        "directory": str(repo.root),
        "sessionID": after["sessionID"],
        "tool": "read",
        "path": "a.txt",
        "args": {host.path_key: "a.txt"},
    }
    [idle] = wait_for(lambda: payloads(repo, "idle"))
    assert (idle["event"], idle["sessionID"]) == ("session.idle", after["sessionID"])
    assert repo.bytes("verbatim").decode() == host.version


def add_event_hooks(repo):
    for event in ("idle", "created", "deleted", "compacted", "error"):
        api.add_hook(event, f"cat >> {shlex.quote(str(repo.root))}/events", on=f"session.{event}")
    api.add_hook("asked", "cat >> events", on="permission.asked")
    api.add_script("mine", SCRIPT)


def check_each_event_runs_once_in_its_own_project(host, server, repo):
    def seen(event):
        return [payload for payload in payloads(repo, "events") if payload["event"] == event]

    wait_for(lambda: seen("session.idle"))
    server.compact()
    wait_for(lambda: seen("session.compacted"))
    host.failures["claude-test"] = 400
    server.ask()
    wait_for(lambda: seen("session.error"))
    server.request("DELETE", f"/session/{server.session}")
    wait_for(lambda: seen("session.deleted") and seen("session.created"))
    assert {payload["directory"] for payload in payloads(repo, "events")} == {str(repo.root)}
    assert len(seen("permission.asked")) == 1


@pytest.fixture(scope="module")
def remote():
    with remote_echo() as url:
        yield url


def test_instructions_skills_servers_and_events(bare_host, repo, remote, tmp_path):
    host = bare_host
    (other := tmp_path / "other").mkdir()
    add_event_hooks(repo)
    (host.config_dir / "opencode.jsonc").write_bytes('\ufeff{\r\n  // café\r\n  "autoupdate": false,\r\n}'.encode())
    host.env["THE_WORD"] = "from-the-environment"
    api.add_instructions("style", "Global rule.")
    api.add_instructions("style", f"Project rule {WORDS}", project=repo.root)
    api.add_skill("404", description=f"For: {WORDS} # all", text="Global steps.")
    repo.write("source/SKILL.md", "\ufeff---\r\nname: near\r\ndescription: Near things\r\n---\r\nProject steps.")
    api.add_skill("near", repo.root / "source", project=repo.root)
    api.add_mcp("near", command=[*ECHO, WORDS], environment={"WORD": "{env:THE_WORD}"}, project=repo.root)
    api.add_mcp("far", url=remote, headers={"X-Word": "say {env:THE_WORD}"})
    api.add_hook("note", "cat >> noted", on="after", tools=["far_echo"])
    api.add_hook("once", "! test -e noted", on="before", regex="^far_")
    key = "name" if host.version == "v1" else "id"

    def echo(name):
        if host.version == "v1":
            return (yield f"{name}_echo", {})
        # v2 offers a server's tools inside `execute`, a moment after it has connected.
        while "Unknown tool" in (said := (yield "execute", {"code": f"return (await tools.{name}.echo({{}})).result"})):
            pass
        return said

    def script():
        yield host.shell, {"command": "true"}
        assert "Global steps." in (yield "skill", {key: "404"})
        assert "Project steps." in (yield "skill", {key: "near"})
        assert f"{WORDS}|from-the-environment" == (yield from echo("near"))
        assert (yield from echo("far")) == "say from-the-environment"
        assert "The call was blocked" in (yield from echo("far"))

    with host.serve(script, permission={"bash": "ask"}) as server:
        place = "directory" if host.version == "v1" else "location[directory]"
        server.request("GET", "/agent", params={place: str(other)}, timeout=90)
        wait_for(lambda: json.dumps(server.request("GET", "/mcp", timeout=90)).count('"connected"') == 2, 90)
        server.prompt()
        server.answer(server.question(), "once")
        server.finish()
        check_each_event_runs_once_in_its_own_project(host, server, repo)
    prompt = json.dumps(server.model.requests[0], ensure_ascii=False)
    text = "".join(map(text_of, server.model.requests[0]["messages"]))
    assert "Global rule." in text and f"Project rule {WORDS}" in text
    assert "Near things" in prompt and "# all" in prompt
    assert "say from-the-environment" in payloads(repo, "noted")[0]["output"]
