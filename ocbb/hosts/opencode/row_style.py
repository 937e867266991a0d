"""Chooses how a file's lines are shown to an agent. One that cannot edit has no use for anchors."""

from ocbb.core.host import Caller
from ocbb.errors import OcbbError
from ocbb.hashline.style import Style
from ocbb.hosts.opencode.api import PluginApi
from ocbb.hosts.opencode.permissions import denies
from ocbb.hosts.opencode.workflow import Workflow


def for_agent(api: PluginApi, workflow: Workflow, caller: Caller) -> Style:
    """Return the style for the caller. It keeps its anchors if it may edit any file, or if the host does not say."""

    def by_host_rules() -> Style:
        return "numbered" if denies(list(map(api.host.rule, api.rules(caller))), "edit") else "compact"

    if not workflow.allows(caller.agent, "hashline_edit"):
        return "numbered"
    try:
        return api.cached(f"row style {caller.agent}", by_host_rules, caller.session)
    except OcbbError:
        return "compact"
