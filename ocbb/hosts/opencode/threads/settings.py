"""What a turn runs with: the caller's choices over the thread's own, all checked before anything changes."""

from typing import TypedDict

from ocbb import config
from ocbb.hosts.opencode.server.api import ServerApi
from ocbb.hosts.opencode.server.catalog import Catalog, variant
from ocbb.hosts.opencode.threads import modes
from ocbb.hosts.opencode.threads.timeline import Timeline
from ocbb.hosts.opencode.v2 import wire
from ocbb.threads import entries

_TITLE_LENGTH = 60


class Choices(TypedDict, total=False):
    """What a caller may choose for a turn. The thread keeps each choice until it is made again."""

    agent: str | None
    model: str | None
    reasoning: str | None
    mode: str | None
    subagents: bool | None


class TurnSettings:
    """The agent, model and permission rules for one turn, resolved against what the server offers."""

    def __init__(self, catalog: Catalog, directory: str, session: wire.Session | None, choices: Choices) -> None:
        self.catalog, self._directory = catalog, directory
        ocbb_config, self._notices = config.load(directory)
        if not catalog.has_ocbb():
            self._notices.append(
                "This server has no ocbb plugin, so no gates apply. Run `ocbb install`, or use --private."
            )
        old_rules, old_model = (session.permissions, session.model) if session else ([], None)
        self.policy = modes.Policy.of(old_rules).changed(choices.get("mode"), choices.get("subagents"))
        self._rules = [
            *modes.other_rules(old_rules),
            *self.policy.rules(catalog),
            *modes.model_rules(ocbb_config.threads.models),
        ]
        self._has_allowlist = bool(ocbb_config.threads.models)
        self._agent = catalog.agent(choices.get("agent") or (session.agent if session else None))
        if session and self._agent.id != session.agent and catalog.find(self._agent.model):
            old_model = None  # a new agent brings its own model
        name = choices.get("model") or (old_model.name if old_model else None)
        self.model = catalog.model(name, self._agent, ocbb_config.threads.models)
        same = [ref for ref in (old_model, self._agent.model) if ref and ref.name == self.model.name]
        chosen = same[0].variant if same and same[0].variant != "default" else None
        if level := choices.get("reasoning"):
            chosen = variant(level, [offered.id for offered in self.model.variants])
            if chosen != level:
                instead = f"its variant {chosen}" if chosen else "its defaults"
                self._notices.append(f"{self.model.name} has no reasoning level {level}, so it runs on {instead}.")
        # Always named, so that the model which passed the allowlist is the one that runs.
        self._ref = wire.ModelRef(provider_id=self.model.provider_id, id=self.model.id, variant=chosen)

    def create(self, api: ServerApi, title: str | None, prompt: str) -> str:
        """Create a thread with these settings, and return its id."""
        if self._has_allowlist and not title:  # OpenCode would send the prompt to a model of its own choice for one
            title = " ".join(prompt.lstrip()[:_TITLE_LENGTH].split())
        body = {"agent": self._agent.id, "model": self._ref, "permissions": self._rules, "title": title or None}
        return api.data(wire.Session, "POST", "/session", body | {"location": {"directory": self._directory}}).id

    def update(self, api: ServerApi, session: wire.Session) -> None:
        """Change whatever an existing thread has set differently."""
        path, old = f"/session/{session.id}", session.model
        if self._rules != session.permissions:
            api.call("PATCH", path, {"permissions": self._rules})
        if self._agent.id != session.agent:
            api.call("POST", f"{path}/agent", {"agent": self._agent.id})
        if not old or (old.name, old.variant or "default") != (self._ref.name, self._ref.variant or "default"):
            api.call("POST", f"{path}/model", {"model": self._ref})

    def announce(self, timeline: Timeline, server: str) -> None:
        """Emit the turn's `Start` entry, and the notices that came up while resolving the settings."""
        timeline.emit(
            entries.Start,
            timeline.thread,
            directory=self._directory,
            agent=self._agent.id,
            model=self._ref.name,
            variant=self._ref.variant,
            mode=self.policy.mode,
            server=server,
        )
        for text in self._notices:
            timeline.emit(entries.Notice, timeline.thread, source="client", text=text)
