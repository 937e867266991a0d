"""Request parameters, headers and fallback, by what the provider receives."""

import json
import subprocess
import sys

import pytest

from tests.support.opencode import PROGRAMS, wait_for
from tests.support.requests import speaker

MAKERS = {"anthropic": {}, "openai": {}}


def silent():
    yield from ()


def compatible(*names):
    return {"npm": "@ai-sdk/openai-compatible", "models": {name: {} for name in names}}


def reasoning(request):
    thinking = request.get("thinking") or {}
    effort = (request.get("reasoning") or request.get("output_config") or {}).get("effort")
    return thinking.get("budget_tokens") or thinking.get("type"), effort or request.get("reasoning_effort")


def test_parameters_follow_the_model_in_use_and_the_users_choice_wins(host):
    primary = {name: {"mode": "all"} for name in ("oracle", "general", "explore", "librarian", "reviewer")}
    primary["reviewer"] |= {"reasoningEffort": "low", "textVerbosity": "high"}
    host.settings(agents={"librarian": {"reasoningEffort": "xhigh"}, "explore": {"temperature": 0.7}})
    cases = {
        ("bytes", "anthropic/claude-sonnet-4-5", None): (32_000, None),
        ("general", "anthropic/claude-sonnet-4-5", None): (16_000, None),
        ("oracle", "anthropic/claude-opus-4-6", None): ("adaptive", None),
        ("bytes", "anthropic/claude-opus-4-6", "low"): ("adaptive", "low"),
        ("explore", "anthropic/claude-sonnet-4-5", None): (None, None),
        ("reviewer", "anthropic/claude-opus-4-6", None): ("adaptive", "low"),
        ("bytes", "openai/gpt-5.4", None): (None, "medium"),
        ("oracle", "openai/gpt-5.4", None): (None, "high"),
        ("oracle", "openai/gpt-5.4", "low"): (None, "low"),
        ("reviewer", "openai/gpt-5.4", None): (None, "low"),
        ("librarian", "openai/gpt-5.4", None): (None, "xhigh"),
        ("oracle", "openai/gpt-4.1", None): (None, None),
        ("oracle", "mock/claude-test", None): (None, None),
    }
    sent = {}
    with host.serve(silent, providers=MAKERS, agent=primary) as server:
        for case in cases:
            server.ask(*case)
            sent[case] = server.model.requests.pop()
    assert {case: reasoning(request) for case, request in sent.items()} == cases
    temperatures = {case[:2]: request["temperature"] for case, request in sent.items() if "temperature" in request}
    assert temperatures == {("explore", "anthropic/claude-sonnet-4-5"): 0.7, ("oracle", "openai/gpt-4.1"): 0.1}
    assert sent["reviewer", "openai/gpt-5.4", None]["text"]["verbosity"] == "high"
    assert "text" not in sent["reviewer", "anthropic/claude-opus-4-6", None]


@pytest.mark.parametrize("provider", ["github-copilot", "github-copilot-enterprise"])
def test_copilot_is_told_which_requests_an_agent_started(host, provider):
    def script():
        yield host.delegate("explore")
        yield "Nothing."
        yield "Done."
        yield "Done again."
        yield host.sh("true")

    with host.serve(script, providers={provider: compatible("own")}) as server:
        server.ask(model=f"{provider}/own")
        server.prompt()
        wait_for(lambda: len(server.model.requests) == 4, 120)
        server.wait_until_idle()
        server.ask()
    assert [headers.get("x-initiator") for headers in server.model.headers] == [
        None,
        "agent",
        "agent",
        None,
        None,
        None,
    ]


def test_a_missing_model_gives_way_to_the_agents_chain_then_the_global_one(host):
    agents = {
        "bytes": {"model": "gone/lead", "fallback_models": "other/lead"},
        "explore": {"model": "gone/a", "fallback_models": ["gone/b", {"model": "other/own", "temperature": 0.9}]},
        "oracle": {"model": "gone/a"},
    }
    host.settings(model_fallback=True, agents=agents, fallback_models=["gone/c", "other/shared"])
    providers = {"other": compatible("lead", "own-20260101", "shared", "claude-haiku-4-5")}

    def script():
        for name in ("explore", "oracle", "reviewer"):
            yield host.delegate(name)
            yield "Nothing."

    with host.serve(script, providers=providers, agent={"reviewer": {"model": "gone/d"}}) as server:
        server.ask()
        wait_for(lambda: "gone/a is not available, so explore uses other/own-20260101." in server.transcript())
    used = {speaker(request): request["model"] for request in server.model.requests}
    assert used == {"bytes": "lead", "explore": "own-20260101", "oracle": "shared", "reviewer": "shared"}

    host.settings(
        model_fallback=True, agents={"bytes": {"fallback_models": "other/lead"}}, fallback_models="other/shared"
    )
    used = {speaker(request): request["model"] for request in host.play(script, providers=providers).requests}
    assert used == {
        "bytes": "claude-test",
        "explore": "claude-test",
        "oracle": "claude-test",
        "reviewer": "claude-test",
    }


def test_a_run_goes_on_with_another_model_after_a_rate_limit_or_an_outage(host, repo):
    agents = {"general": {"model": "other/cut", "fallback_models": ["other/down", "other/helper"]}}
    host.settings(model_fallback=True, agents=agents, fallback_models="other/spare")
    host.failures |= {"cut": "hang up", "down": 503}

    def script():
        host.failures["claude-test"] = 429
        yield host.sh("echo once >> log")
        yield host.delegate("general")
        assert "Helped." in (yield "Helped.")

    model = host.play(script, providers={"other": compatible("spare", "cut", "down", "helper")})
    asked = [body["model"] for body in model.bodies if body.get("tools")]
    assert asked == ["claude-test", "claude-test", "spare", "cut", "down", "helper", "spare"]
    assert repo.bytes("log") == b"once\n"
    assert host.done.returncode == 0
    assert not any(name.startswith("x-ocbb") for headers in model.headers for name in headers)
    if host.version == "v1":
        assert b"mock/claude-test is rate-limited, so other/spare took over for bytes." in host.done.stderr


def test_a_run_goes_on_with_another_model_after_an_error_in_mid_answer(host, repo):
    host.settings(model_fallback=True, fallback_models="other/spare")

    def script():
        host.failures["claude-test"] = "break off"
        yield host.sh("echo once >> log")
        yield host.sh("echo spare >> log")

    model = host.play(script, providers={"other": compatible("spare")})
    assert [body["model"] for body in model.bodies if body.get("tools")] == ["claude-test"] * 2 + ["spare"] * 2
    assert repo.bytes("log") == b"once\nspare\n"
    if host.version == "v1":  # v2 exits 1 after any answer that broke off, even if its own retry succeeds
        assert (host.done.returncode, b"broke off, so other/spare took over" in host.done.stderr) == (0, True)


def test_refused_credentials_pass_over_the_provider_and_switching_is_bounded(host):
    chain = ["anthropic/claude-opus-4-6", "openai/gpt-5.4", *(f"other/{letter}" for letter in "abcde")]
    host.settings(model_fallback=True, fallback_models=chain)
    host.failures |= {"claude-sonnet-4-5": 401, "gpt-5.4": 429}
    with host.serve(silent, providers=MAKERS | {"other": compatible(*"abcde")}) as server:
        server.ask(model="anthropic/claude-sonnet-4-5")
        assert [body["model"] for body in server.model.bodies] == ["claude-sonnet-4-5", "gpt-5.4", "a"]
        wait_for(lambda: "refused the credentials, so openai/gpt-5.4 took over" in server.transcript())
        server.model.bodies.clear()
        host.failures |= dict.fromkeys("abcde", 403)
        server.ask(model="other/a")
        assert [body["model"] for body in server.model.bodies] == list("abcd")


def test_ocbb_models_recommends_by_the_hosts_prices_among_the_chosen_providers(bare_host, tmp_path):
    host = bare_host
    (tmp_path / "opencode").symlink_to(PROGRAMS[host.version])
    host.env |= {"PATH": f"{host.env['PATH']}:{tmp_path}", "AWS_REGION": "us-east-1"}
    nowhere = type("Unused", (), {"url": "http://127.0.0.1:9"})
    host.configure(nowhere, providers=MAKERS | {"amazon-bedrock": {}})
    host.settings(agents={"oracle": {"model": "mock/claude-test"}}, model_fallback=False)

    def models(*arguments):
        command = [sys.executable, "-m", "ocbb", "models", *arguments]
        return subprocess.run(command, env=host.env, cwd=host.project, capture_output=True, text=True)

    listed = json.loads(models("list", "--json", "--provider", "openai").stdout)
    assert {"mock/claude-test", "openai/gpt-6.1-sol-ultrafast"} < set(listed["models"])
    assert listed["agents"]["oracle"] == {"model": "mock/claude-test", "recommended": "openai/gpt-6.1-sol"}
    assert listed["agents"]["explore"]["recommended"] == "openai/gpt-6-luna"
    assert "Did you mean `mock/claude-test`?" in models("setup", "oracle=mock/claude-tset").stderr
    assert "--provider" in models("setup").stderr  # the main model has no price, and no other provider was chosen
    assert models("setup", "--provider", "amazon-bedrock").returncode == 0
    cheap, middle = (f"amazon-bedrock/us.anthropic.claude-{line}-5-5" for line in ("haiku", "sonnet"))
    saved = {"oracle": "mock/claude-test", "explore": cheap, "librarian": cheap, "general": middle, "reviewer": middle}
    expected = {"agents": {name: {"model": model} for name, model in saved.items()}, "model_fallback": False}
    assert json.loads((host.config_dir / "ocbb.json").read_text()) == expected
