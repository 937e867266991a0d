"""Recommends a model for each role, by the prices in the host's catalog."""

from collections.abc import Iterable, Mapping, Sequence

from ocbb.config.types import Config
from ocbb.hosts.opencode.models import chains, lineup
from ocbb.hosts.opencode.models.model import Model

_CHEAP_ROLES = ("explore", "librarian")
_STRONG_ROLES = ("oracle", "critic", "planner")
_SECOND_OPINIONS = ("oracle", "critic")
# A strong model costs at most this many times the mid-priced one. Above that are premium models, for a person to pick.
_PREMIUM = 4


def chosen_models(config: Config, main: str) -> list[str]:
    """Return the models that the user has chosen for all agents: the main one, then `fallback_models`."""
    names = [main, *(entry.model for entry in chains.entries(config.fallback_models))]
    return [name for name in names if "/" in name]


def recommend(roles: Iterable[str], offered: Mapping[str, Model], chosen: Sequence[str]) -> dict[str, str]:
    """Return a model for each role, only from the providers that the user has chosen.

    `chosen` holds models and bare providers, the main model first. A role for which nothing suits is left out, and so
    runs on the model of whoever delegates to it.
    """
    main = offered.get(chosen[0]) if chosen else None
    lineups = [found for name in chosen if (found := _lineup(name, offered))]
    advice = {}
    for role in roles:
        picks = [pick for models in lineups if (pick := _pick(role, models)) and _suits(role, pick, main)]
        if role in _SECOND_OPINIONS and main:
            picks.sort(key=lambda pick: pick.maker == main.maker)
        if picks:
            advice[role] = picks[0].name
    return advice


def _lineup(name: str, offered: Mapping[str, Model]) -> list[Model]:
    if name in offered:
        return lineup.around(offered[name], offered)
    return lineup.of_provider(name, offered)


def _pick(role: str, models: list[Model]) -> Model | None:
    """Choose from models sorted by price: the cheapest, a mid-priced or a strong one, as the role needs."""
    if role == "vision":
        models = [model for model in models if model.sees_images]
    if not models:
        return None
    if role in _CHEAP_ROLES:
        return models[0]
    middle = models[min(1, len(models) - 1)]
    if role in _STRONG_ROLES:
        return [model for model in models if model.price <= _PREMIUM * middle.price][-1]
    return middle


def _suits(role: str, pick: Model, main: Model | None) -> bool:
    """Return whether the pick improves on the main model: no weaker for a strong role, and no costlier for others."""
    if not main or not main.price:
        return True
    if role in _STRONG_ROLES:
        return pick.maker != main.maker or pick.price >= main.price
    return pick.price <= main.price
