"""Reports unknown names in the config, each with the nearest known name. None is corrected automatically."""

from collections.abc import Collection

from ocbb.config import Config, files, read_text
from ocbb.config.check import suggestion
from ocbb.errors import OcbbError
from ocbb.hosts.opencode.models.chains import written
from ocbb.hosts.opencode.models.parameters import LEVELS
from ocbb.hosts.opencode.team import capabilities, roster, servers

_NEAR_MISS = 0.8


def unknown(config: Config, project: str, agents: Collection[str], mcps: Collection[str]) -> list[str]:
    """Return a sentence about each unknown name. `agents` and `mcps` are the user's own."""
    problems = []

    def report(key: str, name: str, words: str) -> None:
        problems.append(f"{_file_with(name, project)}: `{key}` {words}")

    every_agent = {*roster.ALL_AGENTS, *agents, "build", "plan", "title", "summary", "compaction"}
    every_server = {*servers.NAMES, *mcps}
    for name, settings in config.agents.items():
        if name not in every_agent:
            report(f"agents.{name}", name, f"names no agent.{suggestion(name, every_agent)}")
        elif settings.model and "/" not in settings.model and not config.model_fallback:
            report(f"agents.{name}.model", name, "needs its provider, as in `provider/model`. It is ignored.")
    efforts = [(f"agents.{name}.reasoningEffort", agent.reasoning_effort) for name, agent in config.agents.items()]
    for name in (*config.agents, ""):
        efforts += [("fallback_models", entry.reasoning_effort) for entry in written(config, name)]
    for key, effort in dict.fromkeys(efforts):
        if effort and effort.strip().lower() not in LEVELS:
            report(
                key, effort, f"has a level other than {', '.join(LEVELS)}. It counts only for a variant of its name."
            )
    for name in config.gates.review_agents:
        if name not in every_agent:
            report("gates.review_agents", name, f"has `{name}`, which names no agent.{suggestion(name, every_agent)}")
    tools = [name.lower() for name in config.disabled_tools if not capabilities.server_of(name, every_server)]
    for key, names, known in (
        ("disabled_agents", config.disabled_agents, every_agent),
        ("disabled_mcps", config.disabled_mcps, every_server),
        ("disabled_tools", tools, {tool.lower() for tool in capabilities.known()} if tools else set()),
    ):
        for name in names:
            # Other plugins and other projects bring names that are not known here, so only a near miss is reported.
            if name not in known and (advice := suggestion(name, known, _NEAR_MISS)):
                report(key, name, f"has `{name}`, which ocbb does not know.{advice}")
    return problems


def _file_with(name: str, project: str) -> str:
    """Return the config file of highest priority that contains the name."""
    for path, _ in reversed(files.sources(project)):
        try:
            if name in read_text(path):
                return path
        except OcbbError:
            continue
    return "ocbb's config"
