"""Telling the user what the installed plugin turns on."""

from collections.abc import Iterator
from typing import get_args
from urllib.parse import urlsplit

from ocbb import registry
from ocbb.config.types import Hook
from ocbb.core.context import Project
from ocbb.hosts.opencode.team import bundled
from ocbb.hosts.opencode.workflow import Workflow, from_files


def lines(directory: str, *, tools_only: bool) -> list[str]:
    """Describe what a host that starts in this directory gets, under the user's present settings."""
    workflow, _ = from_files(Project(directory, tools_only=tools_only))
    tools = ", ".join(name for name in registry.offered(workflow.config, in_host=True) if name not in ("read", "git"))
    if tools_only:
        return [f"Tools: {tools}", "Nothing else is turned on. `ocbb install --full` adds agents, gates and servers."]
    return [f"Tools: {tools}", *_workflow(workflow), "`ocbb install --tools-only` adds the tools and nothing else."]


def _workflow(workflow: Workflow) -> Iterator[str]:
    config, servers = workflow.config, workflow.servers
    remote = [f"{name} ({urlsplit(server.url).hostname})" for name, server in servers.items() if server.url]
    listed = {
        "Agents": [f"{name} (the default)" if name == workflow.default_agent else name for name in workflow.agents],
        "Commands": [f"/{name}" for name in workflow.commands],
        "Skills": [skill.name for skill in bundled.skills(config)],
        "Gates and hooks": [name for name in get_args(Hook) if config.hook_on(name)],
        "Local MCP servers": [name for name, server in servers.items() if server.command],
    }
    for title, names in listed.items():
        if names:
            yield f"{title}: {', '.join(names)}"
    yield f"Remote MCP servers: {', '.join(remote) or 'none'}"
    if remote:
        yield "  They receive the model's queries, under your webfetch, websearch and codesearch rules."
