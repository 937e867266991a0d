"""Every setting, declared once. Validation, the JSON Schema and the reference page derive from these types."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

# Not even a trusted project may set these: they name a program or an address, or spend or restrict the user's account.
GLOBAL_ONLY = ("lsp", "endpoints", "memory", "browser_path", "threads", "trusted_projects", "auto_checks")

# The tools that v2 renamed, with their names in v1.
RENAMED_TOOLS = {"shell": "bash", "subagent": "task", "patch": "apply_patch"}

# The agents of the full team that take the place of the host's own. A setting for one of those holds for these too.
NAMESAKES = {"builder": "build", "planner": "plan"}

Hook = Literal[
    "quality",
    "diagnostics",
    "review",
    "todos",
    "circuit-breaker",
    "hang-guard",
    "destructive-guard",
    "failure-hints",
    "edit-hints",
    "argument-hints",
    "compaction-notes",
]
Effort = Annotated[str, Meta(min_length=1, description="A reasoning level, such as `low` or `high`")]
Temperature = Annotated[float, Meta(ge=0, le=2, description="Sampling temperature")]
ModelName = Annotated[str, Meta(min_length=1, description="A model, as `provider/model`")]
Address = Annotated[str, Meta(pattern=r"^https?://[^/\s]\S*$")]


def tool_name(name: str) -> str:
    """Return the one spelling that stands for a tool in both versions of OpenCode."""
    return RENAMED_TOOLS.get(name.lower(), name.lower())


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """The base of every group of settings. A value cannot be changed after it is loaded."""


class Fallback(Section, frozen=True, rename="camel"):
    model: ModelName
    reasoning_effort: Effort | None = None
    temperature: Temperature | None = None


Chain = tuple[ModelName | Fallback, ...] | ModelName


class AgentSettings(Section, frozen=True, rename={"reasoning_effort": "reasoningEffort"}):
    model: ModelName | None = None
    reasoning_effort: Effort | None = None
    temperature: Temperature | None = None
    fallback_models: Annotated[Chain, Meta(description="Models to try when this agent's own is unavailable")] = ()


class Websearch(Section, frozen=True):
    provider: Annotated[Literal["exa", "tavily"], Meta(description="The service behind the `websearch` server")] = "exa"


class Endpoints(Section, frozen=True):
    websearch: Annotated[Address | None, Meta(description="Another address for the `websearch` server")] = None
    context7: Annotated[Address | None, Meta(description="Another address for the `context7` server")] = None
    grep_app: Annotated[Address | None, Meta(description="Another address for the `grep_app` server")] = None


class Families(Section, frozen=True):
    """The switches of the optional tools. One that is left unset is on with the full team."""

    git: Annotated[bool | None, Meta(description="Read-only git. Unset, agents that have no shell get it")] = None
    lsp: Annotated[bool | None, Meta(description="The `lsp_*` tools")] = None
    memory: Annotated[bool | None, Meta(description="`memory_search`, `/dream` and `/distill`")] = None
    sessions: Annotated[bool | None, Meta(description="The `session_*` tools")] = None
    worktrees: Annotated[bool | None, Meta(description="The `worktree_*` tools")] = None
    browser: Annotated[bool | None, Meta(description="The browser")] = None
    firecrawl: Annotated[bool | None, Meta(description="The `firecrawl_*` tools; needs `FIRECRAWL_API_KEY`")] = None
    skills: Annotated[bool | None, Meta(description="The bundled skills")] = None


class Gates(Section, frozen=True):
    review_agents: Annotated[
        tuple[str, ...], Meta(description="Agents whose changes need a review, beside the orchestrator")
    ] = ()
    max_continuations: Annotated[
        int, Meta(ge=1, le=25, description="How often the gates may send an agent back for one request")
    ] = 5
    checks: Annotated[tuple[str, ...], Meta(description="More commands that count as tests, lint or type checks")] = ()


class CircuitBreaker(Section, frozen=True):
    identical_calls: Annotated[int, Meta(ge=3, description="Identical tool calls in a row that stop a session")] = 20
    total_calls: Annotated[int, Meta(ge=10, description="Tool calls in all that stop a session")] = 4000


class LanguageServer(Section, frozen=True):
    command: Annotated[tuple[str, ...], Meta(description="The program and its arguments")] = ()
    extensions: Annotated[tuple[str, ...], Meta(description="The file endings that it serves, such as `.zig`")] = ()
    env: Annotated[dict[str, str], Meta(description="Added to its environment")] = {}
    initialization: Annotated[dict[str, Any], Meta(description="Its initialization options")] = {}
    settings: Annotated[dict[str, Any], Meta(description="Its workspace configuration")] = {}
    root_markers: Annotated[tuple[str, ...], Meta(description="Files that mark the root of a project")] = ()
    language_id: Annotated[str, Meta(description="The language id of its files")] = ""
    disabled: Annotated[bool, Meta(description="Never start this server")] = False


class Memory(Section, frozen=True):
    auto_dream: Annotated[bool, Meta(description="Run `/dream` every 7 days")] = False
    auto_distill: Annotated[bool, Meta(description="Run `/distill` every 30 days")] = False


class Threads(Section, frozen=True):
    models: Annotated[
        tuple[str, ...] | None, Meta(description="The only models that `ocbb thread` may use; `*` is a wildcard")
    ] = None


class Config(Section, frozen=True):
    team: Annotated[
        Literal["core", "full"], Meta(description="`full` adds the orchestrator, its specialists and every tool family")
    ] = "core"
    disabled_agents: Annotated[tuple[str, ...], Meta(description="Agents to remove")] = ()
    disabled_mcps: Annotated[tuple[str, ...], Meta(description="MCP servers to remove, your own included")] = ()
    disabled_tools: Annotated[
        tuple[str, ...], Meta(description="Tools to take from every agent; letter case is ignored")
    ] = ()
    disabled_hooks: Annotated[tuple[Hook, ...], Meta(description="Gates and hooks to switch off")] = ()
    hashline_edit: Annotated[bool, Meta(description="The `hashline_edit` tool, and anchors in the host's `read`")] = (
        True
    )
    replace_edit: Annotated[bool, Meta(description="Offer `hashline_edit` in place of the host's `edit`")] = True
    short_descriptions: Annotated[bool, Meta(description="Shorten the host's own tool descriptions")] = True
    code_search_for_all: Annotated[bool, Meta(description="Give `code_search` to more than the read-only agents")] = (
        False
    )
    index: Annotated[bool, Meta(description="Keep a search index in the worker and the MCP server")] = True
    service: Annotated[bool, Meta(description="Share the index and language servers between sessions and shells")] = (
        True
    )
    tools: Families = field(default_factory=Families)
    agents: dict[str, AgentSettings] = {}
    model_fallback: Annotated[bool, Meta(description="Use another model when one is missing or failing")] = False
    fallback_models: Annotated[Chain, Meta(description="Models to try after an agent's own chain")] = ()
    websearch: Websearch = field(default_factory=Websearch)
    endpoints: Endpoints = field(default_factory=Endpoints)
    gates: Gates = field(default_factory=Gates)
    circuit_breaker: CircuitBreaker = field(default_factory=CircuitBreaker)
    lsp: dict[str, LanguageServer] = {}
    memory: Memory = field(default_factory=Memory)
    browser_path: Annotated[str, Meta(description="The Chrome or Chromium to drive")] = ""
    threads: Threads = field(default_factory=Threads)
    auto_checks: Annotated[
        tuple[str, ...], Meta(description="Commands that the quality gate runs itself when code has changed")
    ] = ()
    trusted_projects: Annotated[
        tuple[str, ...], Meta(description="Directories whose projects may loosen your settings and have their code run")
    ] = ()

    def hook_on(self, name: Hook) -> bool:
        return name not in self.disabled_hooks

    def family_on(self, name: str) -> bool:
        """Whether a family of optional tools is on, by its own switch or else by the team."""
        switch: bool | None = getattr(self.tools, name, None)
        return self.team == "full" if switch is None else switch

    def tool_on(self, name: str) -> bool:
        listed = tool_name(name) in map(tool_name, self.disabled_tools)
        return not listed and (self.hashline_edit or name != "hashline_edit")

    def agent(self, name: str) -> AgentSettings:
        return self.agents.get(name) or AgentSettings()
