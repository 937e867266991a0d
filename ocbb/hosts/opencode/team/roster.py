"""The agents: what each is for, and what it may do."""

import os
from typing import NamedTuple

from ocbb.config import Config
from ocbb.config.types import NAMESAKES
from ocbb.hosts.opencode.models.parameters import Defaults, ReasoningDefaults
from ocbb.hosts.opencode.team.capabilities import OTHER, WRITING

_PROMPTS = os.path.join(os.path.dirname(__file__), "prompts")
_READ_CODE = frozenset({"read", "git", "lsp"})
_WRITE_CODE = frozenset({"read", "lsp", "edit", "shell", OTHER})
_HISTORY = frozenset({"memory", "sessions"})
_RESEARCH = frozenset({"web", "firecrawl"})


class AgentDefinition(NamedTuple):
    """The definition of one of ocbb's agents."""

    name: str
    description: str
    capabilities: frozenset[str]
    defaults: Defaults
    primary: bool = False
    barred: tuple[str, ...] = ()  # agents that it may not delegate to

    @property
    def stands_in_for(self) -> str | None:
        """The host's agent whose model, prompt and other settings this one takes over."""
        return "build" if self.primary else NAMESAKES.get(self.name)

    @property
    def counterpart(self) -> str:
        """The host's agent that would be given this one's work without ocbb."""
        if self.primary:
            return "build"
        return "general" if self.capabilities & WRITING else "explore"

    @property
    def prompt(self) -> str:
        shared = ["_finding", "_editing", "_language"] if "edit" in self.capabilities else ["_finding", "_language"]
        return "\n\n".join(map(text, [self.name, *shared]))


def text(name: str) -> str:
    """Read a prompt file by its name."""
    with open(os.path.join(_PROMPTS, f"{name}.md"), encoding="utf-8") as file:
        return file.read().strip()


_CORE = (
    AgentDefinition(
        "bytes",
        "Takes a task from request to verified result, and delegates where that helps.",
        _WRITE_CODE | _HISTORY | _RESEARCH | {"delegate", "question", "todos", "worktrees", "thinking"},
        Defaults(0.3, ReasoningDefaults("medium", 32_000)),
        primary=True,
    ),
    AgentDefinition(
        "explore",
        "Read-only. Broad questions about this codebase.",
        _READ_CODE,
        Defaults(0.1),
    ),
    AgentDefinition(
        "oracle",
        "Read-only. Hard design choices, or a bug after two failed fixes.",
        _READ_CODE | {"thinking"},
        Defaults(0.1, ReasoningDefaults("high", 32_000)),
    ),
    AgentDefinition(
        "librarian",
        "Read-only. Searches the web, library docs and public code.",
        _RESEARCH | {"read", "git"},
        Defaults(0.1),
    ),
    AgentDefinition(
        "general",
        "One well-scoped task, with edits and commands.",
        _WRITE_CODE | {"web", "browser", "worktrees"},
        Defaults(0.3, ReasoningDefaults("medium", 16_000)),
    ),
    AgentDefinition(
        "reviewer",
        "Read-only. Reviews a large or risky change.",
        _READ_CODE,
        Defaults(0.1),
    ),
)
_FULL = (
    AgentDefinition(
        "bob",
        "Orchestrates: routes each kind of work to its specialist and verifies the result. Never writes code.",
        _HISTORY | {"read", "git", "delegate", "question", "todos", "worktrees", "thinking"},
        Defaults(0.3),
        primary=True,
    ),
    AgentDefinition(
        "planner",
        "Read-only. Turns a large or unclear request into ordered steps, each with its files, owner and check.",
        _READ_CODE | _HISTORY | {"thinking"},
        Defaults(0.1, ReasoningDefaults("high", 16_000)),
    ),
    AgentDefinition(
        "builder",
        "Implements features and fixes that span files or need care, with their tests.",
        _WRITE_CODE | {"web", "worktrees"},
        Defaults(0.2, ReasoningDefaults("medium", 16_000)),
    ),
    AgentDefinition(
        "manager",
        "Runs a plan of five or more steps by delegating them, side by side where it can. Never writes code.",
        _HISTORY | {"read", "git", "delegate", "worktrees"},
        Defaults(0.2),
        barred=("manager", "critic"),
    ),
    AgentDefinition(
        "critic",
        "Read-only. Accepts or rejects finished work. Give it the request, the changed files and the checks run.",
        _READ_CODE,
        Defaults(0.1),
    ),
    AgentDefinition(
        "designer",
        "Designs and builds user interfaces: layout, styling, states and accessibility.",
        _WRITE_CODE | {"web"},
        Defaults(0.4),
    ),
    AgentDefinition(
        "writer",
        "Writes documentation, interface text and other prose, checked against the code.",
        _RESEARCH | {"read", "git", "edit"},
        Defaults(0.5),
    ),
    AgentDefinition(
        "vision",
        "Changes no file. Reads images and PDFs, and checks a running interface in a browser.",
        frozenset({"read", "browser"}),
        Defaults(0.2),
    ),
)
ALL_AGENTS = {agent.name: agent for agent in (*_CORE, *_FULL)}


def team(config: Config) -> dict[str, AgentDefinition]:
    """Return the enabled agents. The first primary one is the default."""
    critic = [ALL_AGENTS["critic"]] if config.gates.review_agents and config.hook_on("review") else []
    agents = (*_FULL, *_CORE) if config.team == "full" else (*_CORE, *critic)
    return {agent.name: agent for agent in agents if agent.name not in config.disabled_agents}
