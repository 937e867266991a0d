"""The hosts that a task can run in, each with and without ocbb."""

import functools
import os
from collections.abc import Callable
from typing import NamedTuple

from benchmarks.tasks.protocols import ChatCompletions, Messages
from tests.support.clients import Claude
from tests.support.opencode import PROGRAMS, Host

_MODEL = "claude-sonnet-4-5"


class Setup(NamedTuple):
    # Sets up a host in the scratch home. Returns its command, which reads the prompt from standard input, and the
    # environment to run it in.
    prepare: Callable
    protocol: ChatCompletions | Messages
    baseline: str  # the setup that it is compared with
    host: str = ""  # by default, the version of OpenCode that the task names


def _opencode(scratch, endpoint, settings=None):
    """Configure OpenCode, with ocbb if it has `settings`."""
    host = Host(scratch.task.host, scratch.home, scratch.project)
    host.env |= _scratch_variables(scratch, host.env)
    if settings is not None:
        host.ocbb("install")
        host.settings(disabled_mcps=["websearch", "context7", "grep_app"], **settings)
    # Nobody is there to approve a scratch file outside the project, and a refusal would end the run.
    host.configure(endpoint, name=_MODEL, permission={"external_directory": "allow"})
    mode = ["--standalone"] if host.version == "v2" else ["--title", "t"]
    return [PROGRAMS[host.version], "run", *mode, "--format", "json"], host.env


def _claude(scratch, endpoint, with_ocbb=False):
    """Configure Claude Code as a user does who trusts the folder and approves commands and edits, ocbb's included."""
    client = Claude(scratch.home, scratch.project)
    client.env |= _scratch_variables(scratch, client.env)
    client.trust_project()
    if with_ocbb:
        client.install_with_edits_allowed()
    command, variables = client._command(endpoint.url, None, ["--print", "--allowedTools", "Bash,Read,Edit,Write"])
    # A player may take minutes over one reply, and a request that timed out would be sent twice.
    patience = dict.fromkeys(("API_TIMEOUT_MS", "CLAUDE_STREAM_IDLE_TIMEOUT_MS"), "3600000")
    return command, client.env | variables | patience


def _scratch_variables(scratch, env):
    return scratch.env | {"PATH": f"{scratch.bin}{os.pathsep}{env['PATH']}"}


SETUPS = {
    "plain": Setup(_opencode, ChatCompletions(), "plain"),
    "ocbb": Setup(functools.partial(_opencode, settings={}), ChatCompletions(), "plain"),
    "ocbb-code-search": Setup(
        functools.partial(_opencode, settings={"code_search_for_all": True}), ChatCompletions(), "plain"
    ),
    "claude": Setup(_claude, Messages(), "claude", "Claude Code"),
    "claude-ocbb": Setup(functools.partial(_claude, with_ocbb=True), Messages(), "claude", "Claude Code"),
}
