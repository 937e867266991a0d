"""Whether a host can give each agent the model that it is meant to have."""

import difflib
import shlex
from collections.abc import Iterator

from ocbb import config
from ocbb.doctor import findings
from ocbb.doctor.findings import Finding
from ocbb.doctor.host import Loaded
from ocbb.doctor.installation import Patient
from ocbb.errors import plural
from ocbb.hosts.opencode.models import chains
from ocbb.hosts.opencode.server.programs import Program


def check(patient: Patient, program: Program, loaded: Loaded) -> Iterator[Finding]:
    name, login = f"OpenCode {program.version}", shlex.join([program.path, "auth", "login"])
    found = [*_agents(patient, name, login, loaded), *_chains(patient, name, loaded)]
    if not loaded.models:
        yield Finding("warn", f"{name} has no model provider connected.", login)
    elif not found:
        yield Finding("ok", f"{name} offers {plural(len(loaded.models), 'model')}, and each agent's is among them.")
    yield from found


def _agents(patient: Patient, name: str, login: str, loaded: Loaded) -> Iterator[Finding]:
    settings, team, offered = patient.settings, patient.agents, loaded.models
    # With fallback on, the plugin does not tell the host a subagent's model in advance.
    ours = {agent: model for agent in sorted(team) if (model := settings.agent(agent).model)}
    for agent, model in (ours | loaded.agents).items():
        falls_back = settings.model_fallback and agent in team
        chosen = _chosen(patient, agent)
        if chains.find(model, offered, chosen) if falls_back else model in offered:
            continue
        message = f"{name} does not offer {model}, the model of {agent}."
        if near := difflib.get_close_matches(model, offered, 1, 0.8):
            message += f" It has {near[0]}."
        if "/" in model and not any(it.startswith(model.partition("/")[0] + "/") for it in offered):
            fix = login
        else:
            fix = findings.edit(_file_naming(patient, model))
        listed = (
            name for entry in chains.written(settings, agent) for name in chains.find(entry.model, offered, chosen)
        )
        if falls_back and (other := next(listed, None)):
            yield Finding("warn", f"{message} {other} stands in.", fix)
        else:
            yield Finding("fail", message, fix)


def _chains(patient: Patient, name: str, loaded: Loaded) -> Iterator[Finding]:
    settings = patient.settings
    agents = patient.agents if settings.model_fallback and loaded.models else {}
    missing = (
        entry.model
        for agent in agents
        for entry in chains.written(settings, agent)
        if not chains.find(entry.model, loaded.models, _chosen(patient, agent))
    )
    for model in dict.fromkeys(missing):
        where = "" if "/" in model else " at a provider that your config names. Write it as PROVIDER/MODEL"
        fix = findings.edit(_file_naming(patient, model))
        yield Finding("warn", f"{name} does not offer the fallback {model}{where}.", fix)


def _chosen(patient: Patient, agent: str) -> list[str]:
    """The providers at which a model that is named without one is looked for."""
    chain = chains.chain(patient.settings, agent, patient.workflow.model(agent))
    return chains.providers([patient.workflow.main_model, *(entry.model for entry in chain)])


def _file_naming(patient: Patient, model: str) -> str:
    paths = [*(it.path for it in config.files.sources(patient.directory)), *(it.source for it in patient.layers)]
    naming = (path for path in reversed(paths) if model in config.read_text(path))
    return next(naming, config.files.target(None))
