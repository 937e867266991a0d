"""The host's own `build` and `plan` beside ocbb's team."""

import json

import pytest

from tests.support.opencode import Host, wait_for
from tests.support.requests import said, speaker, system

OTHER = {"other": {"npm": "@ai-sdk/openai-compatible", "models": {"large": {"temperature": True}}}}


def silent():
    yield from ()


def test_the_default_agent_takes_the_model_prompt_and_limits_set_for_build(host):
    def script():
        for _ in range(3):
            yield "glob", {"pattern": "*"}

    build = {"model": "other/large", "prompt": "Never deploy.", "temperature": 0.7, "steps": 2}
    model = host.run(script, providers=OTHER, agent={"build": build})
    first = model.requests[0]
    assert (speaker(first), first["model"], first["temperature"]) == ("bytes", "large", 0.7)
    assert "Never deploy.\n\n<available_resources>" in system(first)
    assert "maximum steps reached" in json.dumps(model.bodies).lower()


@pytest.mark.parametrize("team", ["core", "full"])
def test_sessions_and_commands_for_build_and_plan_mode_work_under_either_team(bare_host, repo, team):
    host = bare_host
    repo.write("a.txt", "old\n")
    with host.serve(silent) as server:
        server.ask(agent="build", text="before ocbb")
        earlier = server.session
    host.ocbb("install")
    host.settings(team=team, disabled_mcps=["sequential-thinking"])

    def overwrite():
        yield "write", {host.path_key: str(repo.root / "a.txt"), "content": "new"}

    resumed = host.play(silent, arguments=["--session", earlier])
    assert "before ocbb" in said(resumed.requests[0])
    host.play(overwrite, arguments=["--agent", "plan"])
    assert repo.bytes("a.txt") == b"old\n"
    with host.serve(silent, command={"ship": {"template": "Ship it.", "agent": "build"}}) as server:
        server.command("ship")
        request = wait_for(lambda: server.model.requests)[0]
    assert "Ship it." in said(request)
    assert speaker(request) not in ("bytes", "bob", "builder")


def test_a_disabled_agent_stays_away_and_a_tightened_rule_binds_v2_without_a_restart(home, repo):
    host = Host("v2", home, repo.root)
    host.ocbb("install")
    host.settings(disabled_agents=["plan"])

    def script():
        yield "Ready."
        yield host.sh("touch made")

    with host.serve(script, agent={"plan": {"temperature": 0.1}}) as server:
        server.ask()
        assert "plan" not in {agent["id"] for agent in server.listing("/agent")}
        host.configure(server.model, agent={"build": {"permission": {"bash": {"touch *": "deny"}}}})
        server.ask()
    assert server.model.finished
    assert not (repo.root / "made").exists()
