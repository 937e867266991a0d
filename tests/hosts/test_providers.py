"""What particular providers demand of a request, and which providers get one at all."""

import contextlib
import json
import re

from tests.support.gates import furnish
from tests.support.loopback import Loopback, Quiet
from tests.support.model import Model
from tests.support.opencode import Server


def silent():
    yield from ()


def compatible(*names):
    return {"npm": "@ai-sdk/openai-compatible", "models": {name: {} for name in names}}


class Refuser(Loopback):
    """A provider that records each request's headers, and answers with `status` and `error`."""

    def __init__(self):
        self.status, self.error, self.headers = 400, {"message": "Bad request"}, []
        provider = self

        class Handler(Quiet):
            def do_POST(self):
                self.rfile.read(int(self.headers["content-length"]))
                provider.headers.append({name.lower(): value for name, value in self.headers.items()})
                self.send_response(provider.status)
                self.send_header("content-type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps({"type": "error", "error": provider.error}).encode())

        super().__init__(Handler)


@contextlib.contextmanager
def serve_with_refuser(host, providers, **options):
    """A host in which one `Refuser` serves all of these providers."""
    with contextlib.closing(Model(silent)) as model, contextlib.closing(Refuser()) as refuser:
        host.configure(model, providers=providers)
        path = host.config_dir / "opencode.json"
        config = json.loads(path.read_text())
        for name in providers:
            config["provider"][name]["options"] = options | {"baseURL": refuser.url}
        path.write_text(json.dumps(config))
        with contextlib.closing(Server(host, model)) as server:
            yield server, refuser


def test_every_header_that_bedrock_signs_is_sent(host):
    host.settings(model_fallback=True)
    host.env |= {
        "AWS_ACCESS_KEY_ID": "AKIAMADEUP",
        "AWS_SECRET_ACCESS_KEY": "made-up",
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    with serve_with_refuser(host, {"amazon-bedrock": {}}) as (server, bedrock):
        server.ask(model="amazon-bedrock/us.anthropic.claude-sonnet-5-5")
    assert bedrock.headers
    for headers in bedrock.headers:
        signed = re.search(r"SignedHeaders=([^,]+)", headers["authorization"])[1].split(";")
        assert set(signed) <= headers.keys()


def test_an_empty_account_a_bad_key_and_an_unknown_model_fall_back_but_a_bad_request_does_not(host):
    host.settings(model_fallback=True, fallback_models="mock/claude-test")
    invalid = {"type": "invalid_request_error"}
    bad_key = {"code": 400, "message": "Refused.", "status": "INVALID_ARGUMENT"}
    cases = [
        ("anthropic/claude-opus-5-5", 400, invalid | {"message": "messages: roles must alternate"}, False),
        ("anthropic/claude-opus-5-5", 404, {"type": "not_found_error", "message": "model: claude-opus-5-5"}, True),
        ("anthropic/claude-sonnet-5-5", 400, invalid | {"message": "Your credit balance is too low."}, True),
        ("second/own", 400, invalid | {"message": "You have reached your specified API usage limits."}, True),
        ("google/gemini-3.8-flash", 400, bad_key | {"details": [{"reason": "API_KEY_INVALID"}]}, True),
    ]
    providers = {"anthropic": {}, "google": {}, "second": compatible("own") | {"npm": "@ai-sdk/anthropic"}}
    with serve_with_refuser(host, providers, apiKey="none") as (server, provider):
        for model, provider.status, provider.error, falls_back in cases:
            server.ask(model=model)
            assert (bool(provider.headers), bool(server.model.requests)) == (True, falls_back), provider.error
            provider.headers.clear()
            server.model.requests.clear()


def test_code_reaches_no_provider_that_the_user_did_not_choose(host):
    # A name without a provider does not choose one either.
    host.settings(model_fallback=True, team="full", fallback_models="claude-haiku-4-5")
    subagents = ("explore", "librarian", "oracle", "general", "reviewer", "critic", "writer", "vision")

    def script():
        for name in subagents:
            yield host.delegate(name)
            yield "Nothing."

    with host.serve(script, providers={"anthropic": {}, "openai": {}, "google": {}}) as server:
        server.ask()
        assert server.model.finished
        assert len(server.model.requests) > 2 * len(subagents)
        host.failures["claude-test"] = 403
        server.ask()
        assert {body["model"] for body in server.model.bodies} == {"claude-test"}

        server.model.bodies.clear()
        host.failures |= dict.fromkeys(("gpt-6.1-sol", "gpt-6.1-terra", "gpt-6-luna"), 403)
        server.ask(model="openai/gpt-6.1-sol")
        assert [body["model"] for body in server.model.bodies] == ["gpt-6.1-sol", "gpt-6.1-terra", "gpt-6-luna"]


def test_temperature_and_the_display_of_thinking_are_as_the_host_would_send_them(host):
    providers = {"anthropic": {}, "openrouter": {}, "opencode": {}}
    with host.serve(silent, providers=providers) as server:
        for model in ("opencode/kimi-k2.6", "openrouter/moonshotai/kimi-k2.5", "opencode/minimax-m2.7"):
            server.ask(model=model)
            assert server.model.requests.pop().get("temperature") == (1 if host.version == "v1" else None)
        server.ask(model="anthropic/claude-opus-5-5")
        assert server.model.requests.pop()["thinking"].items() >= {"type": "adaptive", "display": "summarized"}.items()


def test_copilots_own_client_marks_a_gates_message_and_a_fallback_as_the_agents(host, repo):
    furnish(repo)
    host.settings(model_fallback=True, fallback_models="github-copilot/spare")
    copilot = compatible("own", "spare") | {"npm": "@ai-sdk/github-copilot"}

    def script():
        yield host.sh("echo bad > app.txt")
        yield host.sh("./run_tests.sh")
        assert "not finished" in (yield "Done.")
        yield host.sh("echo good > app.txt")

    with host.serve(script, providers={"github-copilot": copilot}) as server:
        server.ask(model="github-copilot/own")
        server.finish()
        server.wait_until_idle()
        first, *rest = [headers.get("x-initiator") for headers in server.model.headers]
        assert (first != "agent", set(rest)) == (True, {"agent"})
        server.model.headers.clear()
        host.failures["own"] = 429
        server.ask(model="github-copilot/own")
        assert [headers.get("x-initiator") == "agent" for headers in server.model.headers] == [False, True]
