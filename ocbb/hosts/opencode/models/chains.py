"""Builds an agent's ordered list of fallback models, and finds them among those that the host offers."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from ocbb.config.types import Chain, Config, Fallback


def entries(chain: Chain) -> list[Fallback]:
    """Return a configured chain as a list of `Fallback` entries."""
    listed = [chain] if isinstance(chain, str) else chain
    return [Fallback(entry) if isinstance(entry, str) else entry for entry in listed]


def written(config: Config, agent: str) -> list[Fallback]:
    """Return the agent's chain, then the global one."""
    return entries(config.agent(agent).fallback_models) + entries(config.fallback_models)


def chain(config: Config, agent: str, own: str | None, inherited: str = "") -> list[Fallback]:
    """Return the agent's own model, what the user listed, and the model of the agent that delegated to it.

    An agent with no model of its own turns to the global list only after its parent's model.
    """
    parent = [Fallback(inherited)] if inherited else []
    if own:
        return [Fallback(own), *written(config, agent), *parent]
    return [*entries(config.agent(agent).fallback_models), *parent, *entries(config.fallback_models)]


def providers(names: Iterable[str]) -> list[str]:
    """Return the providers that these model names spell out, in their order."""
    return list(dict.fromkeys(name.partition("/")[0] for name in names if "/" in name))


def available(
    listed: Sequence[Fallback], offered: Collection[str], in_use: Iterable[str]
) -> Iterator[tuple[str, Fallback]]:
    """Yield each offered model that an entry names. `in_use` are the models that the user picked for the session."""
    chosen = providers([*in_use, *(entry.model for entry in listed)])
    return ((name, entry) for entry in listed for name in find(entry.model, offered, chosen))


def find(reference: str, offered: Collection[str], chosen: Sequence[str] = ()) -> list[str]:
    """Return the offered models that a reference names, at most one for each provider. An exact id wins, and then the
    shortest that adds only a date or `-preview`. `4.6` and `4-6` count as equal.

    A reference without a provider is looked for at the `chosen` providers only.
    """
    if reference in offered:
        return [reference]
    provider, _, wanted = reference.partition("/") if "/" in reference else ("", "", reference)
    pattern = re.compile(re.escape(_normalized(wanted)) + r"(-preview|-latest)?([-@]\d\d[\d-]*)?")
    best: dict[str, str] = {}
    for name in sorted(offered, key=len):
        owner, _, model = name.partition("/")
        if pattern.fullmatch(_normalized(model if provider else model.rpartition("/")[2])):
            best.setdefault(owner, name)
    return [best[owner] for owner in ([provider] if provider else chosen) if owner in best]


def _normalized(model: str) -> str:
    return model.lower().replace(".", "-")
