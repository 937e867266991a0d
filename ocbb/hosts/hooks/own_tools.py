"""Holds ocbb's own tools to the client's mode, which the MCP server cannot learn."""

from ocbb import registry
from ocbb.errors import OcbbError
from ocbb.hosts.hooks.adapter import Adapter


def may_write(event: Adapter) -> bool:
    """Whether the call is to a tool of ocbb's that can change files."""
    tool = registry.find(event.own_tool) if event.own_tool else None
    return tool is not None and tool.effect == "write"


def refusal(event: Adapter) -> str | None:
    """Return why the call must not run. A client holds only its own tools to a mode that writes nothing."""
    if event.own_tool and event.is_isolated:
        return "This agent has a worktree of its own, and ocbb's tools would act on the main checkout. Use your own."
    if event.read_only_mode and may_write(event) and not _is_dry_run(event):
        return f"{event.read_only_mode} changes no files, so {event.own_tool} did not run."
    return None


def _is_dry_run(event: Adapter) -> bool:
    try:
        return bool(getattr(registry.named(event.own_tool or "").parse(event.arguments), "dry_run", False))
    except OcbbError:
        return False
