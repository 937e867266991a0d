"""Finds a maker's current models at one provider, from the host's catalog and never from a list of names."""

import datetime
from collections.abc import Mapping

from ocbb.hosts.opencode.models.model import Model

_SMALLEST_CONTEXT = 100_000
# Makers keep old product lines on sale for years, often at higher prices than their successors.
_CURRENT_LINES = 4
_CURRENT_FOR = datetime.timedelta(days=365)
# For each start of an AWS region's name, the prefix of the Bedrock profiles that serve it. The first match counts.
_GEOGRAPHIES = {
    "us-gov-": "us-gov",
    "us-": "us",
    "eu-": "eu",
    "ca-": "ca",
    "ap-southeast-2": "au",
    "ap-southeast-4": "au",
    "ap-northeast-1": "jp",
    "ap-northeast-3": "jp",
    "ap-": "apac",
}


def around(model: Model, offered: Mapping[str, Model]) -> list[Model]:
    """Return the current models that share this one's provider, maker and geography, the cheapest first.

    A gateway passes each maker's requests on to a different company, so another maker counts as another provider.
    """
    home = (model.provider, model.maker, model.geography)
    return _current([other for other in _usable(offered) if (other.provider, other.maker, other.geography) == home])


def of_provider(provider: str, offered: Mapping[str, Model]) -> list[Model]:
    """Return one maker's current models at a provider where the user has chosen none, the cheapest first."""
    models = [model for model in _usable(offered) if model.provider == provider]
    if not models:
        return []
    local = next((prefix for start, prefix in _GEOGRAPHIES.items() if models[0].region.startswith(start)), "global")
    geographies = [local, "global", ""]
    reachable = [model for model in models if model.geography in geographies]

    def merit(model: Model) -> tuple[bool, int, datetime.date]:
        # ocbb knows the request parameters of the named families only.
        return model.family != "other", -geographies.index(model.geography), model.released

    return around(max(reachable, key=merit), offered) if reachable else []


def stand_ins(name: str, offered: Mapping[str, Model]) -> list[str]:
    """Return the models that can replace this one at the same provider for no more money, the costliest first."""
    if name not in offered:
        return []
    model = offered[name]
    return [other.name for other in reversed(around(model, offered)) if other.price <= model.price]


def _usable(offered: Mapping[str, Model]) -> list[Model]:
    """Return the models that can run an agent.

    One without a price cannot be ranked, and free ones often train on input.
    """
    return [
        model
        for model in offered.values()
        if model.runs_agents and model.price and model.context >= _SMALLEST_CONTEXT and not _is_mode(model, offered)
    ]


def _is_mode(model: Model, offered: Mapping[str, Model]) -> bool:
    """Return whether this is another model under a service tier, such as `-fast`, which has a price of its own."""
    plain = f"{model.provider}/{model.api_id}"
    return plain != model.name and plain in offered


def _current(models: list[Model]) -> list[Model]:
    """Return the newest model of each recent product line, the cheapest first."""
    newest: dict[str, Model] = {}
    # Of two that were released together, the shorter name is the plain model.
    for model in sorted(models, key=lambda model: (-model.released.toordinal(), len(model.name), model.name)):
        newest.setdefault(model.line or model.name, model)
    latest = list(newest.values())[:_CURRENT_LINES]
    recent = [model for model in latest if latest[0].released - model.released <= _CURRENT_FOR]
    return sorted(recent, key=lambda model: (model.price, model.released))
