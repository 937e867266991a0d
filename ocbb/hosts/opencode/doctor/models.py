"""Whether a host can give each agent the model that it is meant to have."""

import difflib
import shlex
from collections.abc import Iterator

from ocbb import config
from ocbb.doctor import findings
from ocbb.doctor.findings import Finding
from ocbb.errors import plural
from ocbb.hosts.opencode.doctor.installation import Installation
from ocbb.hosts.opencode.doctor.private_server import Loaded
from ocbb.hosts.opencode.models import chains
from ocbb.hosts.opencode.server.programs import HostProgram


def check(installation: Installation, program: HostProgram, loaded: Loaded) -> Iterator[Finding]:
    """Report the agents' models and the fallbacks that a host does not offer."""
    name, login = f"OpenCode {program.version}", shlex.join([program.path, "auth", "login"])
    found = [*_check_agents(installation, name, login, loaded), *_check_fallbacks(installation, name, loaded)]
    if not loaded.models:
        yield Finding("warn", f"{name} has no model provider connected.", login)
    elif not found:
        yield Finding("ok", f"{name} offers {plural(len(loaded.models), 'model')}, and each agent's is among them.")
    yield from found


def _check_agents(installation: Installation, name: str, login: str, loaded: Loaded) -> Iterator[Finding]:
    settings, team, offered = installation.settings, installation.agents, loaded.models
    # With fallback on, the plugin does not tell the host a subagent's model in advance.
    ours = {agent: model for agent in sorted(team) if (model := settings.agent(agent).model)}
    for agent, model in (ours | loaded.agents).items():
        falls_back = settings.model_fallback and agent in team
        chosen = _providers_for(installation, agent)
        if chains.find(model, offered, chosen) if falls_back else model in offered:
            continue
        message = f"{name} does not offer {model}, the model of {agent}."
        if near := difflib.get_close_matches(model, offered, 1, 0.8):
            message += f" It has {near[0]}."
        if "/" in model and not any(candidate.startswith(model.partition("/")[0] + "/") for candidate in offered):
            fix = login
        else:
            fix = findings.edit(_file_naming(installation, model))
        listed = (
            name for entry in chains.written(settings, agent) for name in chains.find(entry.model, offered, chosen)
        )
        if falls_back and (other := next(listed, None)):
            yield Finding("warn", f"{message} {other} stands in.", fix)
        else:
            yield Finding("fail", message, fix)


def _check_fallbacks(installation: Installation, name: str, loaded: Loaded) -> Iterator[Finding]:
    settings = installation.settings
    agents = installation.agents if settings.model_fallback and loaded.models else {}
    missing = (
        entry.model
        for agent in agents
        for entry in chains.written(settings, agent)
        if not chains.find(entry.model, loaded.models, _providers_for(installation, agent))
    )
    for model in dict.fromkeys(missing):
        where = "" if "/" in model else " at a provider that your config names. Write it as PROVIDER/MODEL"
        fix = findings.edit(_file_naming(installation, model))
        yield Finding("warn", f"{name} does not offer the fallback {model}{where}.", fix)


def _providers_for(installation: Installation, agent: str) -> list[str]:
    """Return the providers at which a model that is named without one is looked for."""
    chain = chains.chain(installation.settings, agent, installation.workflow.model(agent))
    return chains.providers([installation.workflow.main_model, *(entry.model for entry in chain)])


def _file_naming(installation: Installation, model: str) -> str:
    """Return the config file of highest precedence that mentions a model, or else ocbb's global one."""
    paths = [
        *(source.path for source in config.files.sources(installation.directory)),
        *(layer.source for layer in installation.layers),
    ]
    naming = (path for path in reversed(paths) if model in config.read_text(path))
    return next(naming, config.files.target(None))
