"""Works out a request's parameters for the model that really serves it. The user's choices always win."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from ocbb.hosts.opencode.models.model import Family, Model

LEVELS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
_BUDGETS = {"minimal": 1024, "low": 4000, "medium": 8000, "high": 16_000, "xhigh": 32_000, "max": 32_000}
_FAMILY_OF_OPTION: dict[str, Family] = {
    "thinking": "claude",
    "effort": "claude",
    "reasoningEffort": "openai",
    "reasoningSummary": "openai",
    "textVerbosity": "openai",
    "thinkingConfig": "gemini",
}
_REASONING = {"thinking", "effort", "reasoningEffort", "thinkingConfig", "reasoning", "reasoningConfig"}
COPILOT = ("github-copilot", "github-copilot-enterprise")
_HOST_OUTPUT_CAP = 32_000


class ReasoningDefaults(NamedTuple):
    """How hard an agent thinks unless the user says otherwise."""

    effort: str  # for OpenAI
    budget: int  # for Claude


class Defaults(NamedTuple):
    """An agent's parameters where the user has chosen none."""

    temperature: float | None = None
    reasoning: ReasoningDefaults | None = None


class Chosen(NamedTuple):
    """What the user asked for."""

    variant: str | None = None
    effort: str | None = None
    temperature: float | None = None
    options: Mapping[str, Any] = {}  # the agent's, in OpenCode's own config


def options(model: Model, chosen: Chosen, defaults: Defaults) -> dict[str, Any]:
    """Return the provider options to set. None removes one."""
    foreign = {key: None for key in chosen.options if _is_foreign(key, model)}
    own = {key: value for key, value in chosen.options.items() if key in _FAMILY_OF_OPTION and key not in foreign}
    if chosen.variant:
        return foreign
    if own.keys() & _REASONING:
        return foreign | own
    if effort := chosen.options.get("reasoningEffort") or chosen.effort:
        return foreign | _level(model, str(effort).strip().lower()) | own
    # Claude takes no temperature while it thinks, and the user's temperature outranks our thinking.
    settled = model.options.keys() & _REASONING or (model.family == "claude" and chosen.temperature is not None)
    if settled or not defaults.reasoning or not model.can_reason:
        return foreign | own
    if model.family == "claude":
        return foreign | _thinking(model, defaults.reasoning.budget) | own
    return foreign | (_level(model, defaults.reasoning.effort) if model.family == "openai" else {}) | own


def temperature(model: Model, chosen: Chosen, defaults: Defaults, added: Mapping[str, Any]) -> float | None:
    """Return the temperature to set, given the options that are being `added`. None leaves it to the host."""
    final = {**model.options, **model.variants.get(chosen.variant or "", {}), **added}
    active = any(final.get(key) not in (None, "none", {"type": "disabled"}) for key in _REASONING)
    if model.takes_temperature is False or (active and model.family == "claude"):
        return None
    if chosen.temperature is not None:
        return chosen.temperature
    # Other models are tuned for a value of their own, and some, such as Kimi, refuse any other.
    suits = model.family == "claude" or (model.family == "openai" and not model.can_reason)
    return defaults.temperature if model.takes_temperature and suits else None


def headers(provider: str, *, agent_started: bool) -> dict[str, str]:
    """Mark a request that no person started, which Copilot does not count.

    The hosts go by the last message's role, so they would take a gate's message for the user's.
    """
    return {"x-initiator": "agent"} if agent_started and provider in COPILOT else {}


def nearest_level(level: str, offered: Collection[str]) -> str | None:
    """Return the variant of that name, or else the nearest level, the higher on a tie.

    It never switches reasoning on or off.
    """
    if level in offered:
        return level
    ranks = {"thinking": LEVELS.index("high")} if "high" not in offered else {}
    ranks |= {name: rank for rank, name in enumerate(LEVELS)}
    near = [name for name in offered if name in ranks and name != "none"] if level in LEVELS[1:] else []
    return min(near, key=lambda name: (abs(ranks[name] - ranks[level]), -ranks[name]), default=None)


def _level(model: Model, level: str) -> dict[str, Any]:
    """Return the options for a reasoning level. The host's variants hold each provider's spelling of it."""
    if not model.can_reason:
        return {}
    if model.family == "claude" and level in _BUDGETS and level not in model.variants and _has_budget(model):
        return _thinking(model, _BUDGETS[level])
    if variant := nearest_level(level, model.variants):
        return dict(model.variants[variant])
    plain = not model.variants and model.family in ("openai", "other") and level in LEVELS
    return {"reasoningEffort": level} if plain else {}


def _thinking(model: Model, budget: int) -> dict[str, Any]:
    """Return the options that make Claude think, within the token budget if the model takes one."""
    output = model.output or _HOST_OUTPUT_CAP
    if "anthropic" in model.package:
        size = {"budgetTokens": min(budget, output // 2)}
    elif model.package.endswith("@ai-sdk/openai-compatible"):
        # It passes options on as they are, and makes no room for them in max_tokens.
        size = {"budget_tokens": min(budget, min(output, _HOST_OUTPUT_CAP) // 2)}
    else:
        return dict(model.variants.get("high", {}))
    if not _has_budget(model):
        # The host's variants hold what else the model needs, such as the `display` that makes its thinking visible.
        hosts = model.variants.get("high", {}).get("thinking") or {}
        return {"thinking": dict(hosts) if hosts.get("type") == "adaptive" else {"type": "adaptive"}}
    return {"thinking": {"type": "enabled", **size}} if min(size.values()) >= _BUDGETS["minimal"] else {}


def _has_budget(model: Model) -> bool:
    """Return whether this Claude model takes a thinking budget. Later ones decide for themselves."""
    return (model.claude_version or (4, 0)) < (4, 6)


def _is_foreign(key: str, model: Model) -> bool:
    """Return whether an option belongs to another model family, and so must be removed."""
    used = any(key in settings for settings in (model.options, *model.variants.values()))
    return model.family != "other" and _FAMILY_OF_OPTION.get(key, model.family) != model.family and not used
