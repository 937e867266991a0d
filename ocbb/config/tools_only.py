"""The settings under `ocbb install --tools-only`."""

from typing import get_args

from msgspec.structs import replace

from ocbb.config.types import Config, Hook, Memory


def narrow(config: Config) -> Config:
    """Keep what the user set about the tools, and switch off everything else that ocbb does in a host."""
    return replace(
        config,
        agents={},
        disabled_agents=(),
        disabled_mcps=(),
        disabled_hooks=get_args(Hook),
        memory=Memory(),
        model_fallback=False,
        short_descriptions=False,
        tools=replace(config.tools, skills=False),
    )
