"""Families, request parameters, chains and advice."""

import random
from datetime import date

import pytest

from ocbb.hosts.opencode.models import advice, chains, lineup, parameters
from ocbb.hosts.opencode.models.model import Model
from ocbb.hosts.opencode.models.parameters import Chosen, Defaults, ReasoningDefaults

THINKER = Defaults(0.3, ReasoningDefaults("high", 32_000))
EFFORTS = {level: {"reasoningEffort": level} for level in ("low", "medium", "high")}


def model(name, package="@ai-sdk/anthropic", **more):
    return Model(name, name.partition("/")[2], package, **{"reasons": True, "output": 64_000} | more)


@pytest.mark.parametrize(
    ("name", "family", "version"),
    [
        ("openrouter/anthropic/Claude-Sonnet-4.5", "claude", (4, 5)),
        ("amazon-bedrock/us.anthropic.claude-opus-4-20250514-v1:0", "claude", (4, 0)),
        ("google-vertex/claude-3-7-sonnet@20250219", "claude", (3, 7)),
        ("google-vertex/learnlm", "gemini", None),
        ("github-copilot/o3-mini", "openai", None),
        ("local/olmo-2", "other", None),
    ],
)
def test_a_models_family_comes_from_its_name_then_its_provider(name, family, version):
    assert (model(name).family, model(name).claude_version) == (family, version)


@pytest.mark.parametrize(
    ("served", "chosen", "expected"),
    [
        (
            model("a/claude-opus-4-1", output=32_000),
            Chosen(),
            {"thinking": {"type": "enabled", "budgetTokens": 16_000}},
        ),
        (model("a/claude-3-5-haiku"), Chosen(), {}),
        (model("a/claude-sonnet-5"), Chosen(), {"thinking": {"type": "adaptive"}}),
        (
            model("a/claude-haiku-4-5", "@ai-sdk/openai-compatible"),
            Chosen(effort="low"),
            {"thinking": {"type": "enabled", "budget_tokens": 4000}},
        ),
        (model("a/claude-sonnet-5", "bedrock", variants={"high": {"x": 1}}), Chosen(), {"x": 1}),
        (model("a/claude-sonnet-5"), Chosen(effort="none"), {}),
        (model("a/claude-sonnet-5"), Chosen(temperature=0.5), {}),
        (model("a/claude-sonnet-5", options={"thinking": {"type": "disabled"}}), Chosen(), {}),
        (model("a/claude-sonnet-5"), Chosen("max", "low", options={"textVerbosity": "low"}), {"textVerbosity": None}),
        (model("a/gpt-5", variants=EFFORTS), Chosen(effort="xhigh"), {"reasoningEffort": "high"}),
        (model("a/gpt-5"), Chosen(options={"thinking": {}}), {"thinking": None, "reasoningEffort": "high"}),
        (model("a/gpt-5", variants=EFFORTS), Chosen(effort=" Low"), {"reasoningEffort": "low"}),
        (model("a/gpt-5", reasons=False), Chosen(), {}),
        (model("a/gpt-4o", variants=EFFORTS), Chosen(effort="low"), {}),
        (model("a/gemini-3-pro", variants=EFFORTS), Chosen(), {}),
        (model("a/glm-5"), Chosen(options={"thinking": {"type": "enabled"}}), {"thinking": {"type": "enabled"}}),
    ],
)
def test_request_options(served, chosen, expected):
    assert parameters.options(served, chosen, THINKER) == expected


def test_only_copilot_is_told_that_an_agent_started_a_request():
    assert parameters.headers("github-copilot", agent_started=True) == {"x-initiator": "agent"}
    assert parameters.headers("github-copilot", agent_started=False) == {}
    assert parameters.headers("openai", agent_started=True) == {}


def test_a_reference_finds_its_dated_form_and_never_another_model_or_provider():
    offered = ["z/claude-opus-4.6", "anthropic/claude-opus-4-6-20260205", "o/gpt-5-mini", "o/gpt-5.4", "r/o/gpt-5"]
    assert chains.find("claude-opus-4-6", offered, ["anthropic", "z"]) == [offered[1], offered[0]]
    assert chains.find("claude-opus-4-6", offered, ["o"]) == []
    assert chains.find("anthropic/claude-opus-4-6", offered, ["z"]) == [offered[1]]
    assert chains.find("anthropic/claude-opus-4", offered) == chains.find("o/gpt-5", offered) == []
    assert chains.find("gpt-5", offered, ["o", "r"]) == ["r/o/gpt-5"]


def listed(name, line, price, month=6, **more):
    facts = {"line": line, "price": price, "released": date(2030, month, 1), "context": 200_000, "runs_agents": True}
    return model(name)._replace(**facts | more)


def catalog(*models):
    return {entry.name: entry for entry in models}


def test_advice_goes_by_price_and_date_whatever_the_names_promise():
    offered = catalog(
        listed("a/large", "acme-a", 0.1),
        listed("a/nano", "acme-b", 2),
        listed("a/nano-old", "acme-b", 1, month=1),
        listed("a/nano-flex", "acme-b", 0.05, month=7, api_id="nano"),
        listed("a/mini", "acme-c", 4),
        listed("a/flash", "acme-d", 30),
        listed("a/free", "acme-e", 0),
        listed("a/painter", "acme-f", 0.01, runs_agents=False),
        listed("a/forgetful", "acme-g", 0.01, context=8000),
        listed("a/rival", "rival", 0.01),
        listed("b/other", "other", 3),
    )
    roles = ["explore", "general", "oracle"]
    expected = {"explore": "a/large", "general": "a/nano", "oracle": "a/mini"}
    assert advice.recommend(roles, offered, ["a/mini"]) == expected
    assert advice.recommend(roles, offered, ["a/mini", "b"]) == expected | {"oracle": "b/other"}
    assert advice.recommend(roles, offered, ["a/large"]) == {"explore": "a/large", "oracle": "a/mini"}
    assert advice.recommend(roles, offered, ["a/flash"]) == {"explore": "a/large", "general": "a/nano"}
    assert advice.recommend(roles, offered, []) == {}


@pytest.mark.parametrize(
    ("region", "prefix"), [("us-east-1", "us"), ("eu-west-3", "eu"), ("ap-southeast-2", "au"), ("sa-east-1", "global")]
)
def test_advice_on_bedrock_keeps_to_the_users_geography(region, prefix):
    names = (f"aws/{start}anthropic.claude-x" for start in ("", "au.", "eu.", "global.", "us."))
    offered = catalog(*(listed(name, "claude-x", 1, region=region) for name in names))
    assert advice.recommend(["explore"], offered, ["aws"]) == {"explore": f"aws/{prefix}.anthropic.claude-x"}
    main = "aws/eu.anthropic.claude-x"
    assert advice.recommend(["explore"], offered, [main]) == {"explore": main}


def test_neither_advice_nor_a_stand_in_leaves_the_chosen_provider_and_maker():
    chance, found = random.Random(1), 0
    for _ in range(200):
        names = (f"{chance.choice('abc')}/m{number}" for number in range(20))
        lines = [f"{maker}-{size}" for maker in "xy" for size in "sml"]
        offered = catalog(
            *(listed(name, chance.choice(lines), chance.randrange(9), chance.randint(1, 12)) for name in names)
        )
        main = chance.choice(list(offered.values()))
        stand_ins = lineup.stand_ins(main.name, offered)
        assert all(offered[name].price <= main.price for name in stand_ins)
        for name in [*stand_ins, *advice.recommend(["explore", "general", "oracle"], offered, [main.name]).values()]:
            assert (offered[name].provider, offered[name].maker) == (main.provider, main.maker)
            found += 1
    assert found > 200
