"""Installing, adding, removing and listing: the operations behind the commands, for use from Python too.

Every change takes the keywords of `Options` and returns an `Outcome`. Failures raise `OcbbError`.
"""

import functools
import os
from collections.abc import Mapping, Sequence
from typing import Unpack

from ocbb import invocation, redaction
from ocbb.errors import OcbbError
from ocbb.hosts.clients import catalog, setup
from ocbb.hosts.clients.scope import ClientScope
from ocbb.hosts.opencode.install import exports, hooks, installed, plugin
from ocbb.hosts.opencode.install.scope import OpenCodeScope
from ocbb.install import fences, files, operations, places, servers, skills, slots
from ocbb.install.ledger import Kind
from ocbb.install.operations import Installed, Options, Outcome
from ocbb.install.plan import Item, RefusedError
from ocbb.install.scope import InstallScope, Where

__all__ = [
    "Installed",
    "OcbbError",
    "Options",
    "Outcome",
    "RefusedError",
    "add_hook",
    "add_instructions",
    "add_mcp",
    "add_script",
    "add_skill",
    "install",
    "is_tools_only",
    "listing",
    "remove",
    "uninstall",
    "uninstall_everywhere",
]


def install(*, tools_only: bool | None = None, **options: Unpack[Options]) -> Outcome:
    """Install or update ocbb in a host. With `tools_only` left out, an update keeps the earlier choice."""
    scope = _scope(options)
    if tools_only is None:
        tools_only = _is_tools_only(scope)
    if isinstance(scope, ClientScope):
        outcome = _add(setup.item(scope, tools_only=tools_only), options)
        outcome.notes.extend(scope.advice(has_hooks=not tools_only) if outcome.changed else ())
        return outcome
    outcome = _add(installed.plugin_item(scope, tools_only=tools_only), options)
    outcome.notes.extend(installed.outdated_elsewhere(scope))
    if not tools_only:
        return outcome
    for path in plugin.full_copies(scope.root if scope.project else invocation.cwd()):
        if path != plugin.path_in(scope):
            outcome.notes.append(
                f"{path} is a full install, so agents, gates and MCP servers stay on wherever it loads. "
                "Install that one with --tools-only too, or uninstall it."
            )
    return outcome


def is_tools_only(*, project: Where = False, host: str = "opencode") -> bool:
    """Whether a scope's plugin was installed with --tools-only. If the file is lost, the ledger's hash tells."""
    return _is_tools_only(_scope({"project": project, "host": host}))


def uninstall(*, everything: bool = False, **options: Unpack[Options]) -> Outcome:
    """Remove the plugin and the owner's entries that run ocbb, or with `everything` all of the owner's entries."""
    return operations.uninstall(_scope(options), options, everything=everything)


def uninstall_everywhere(*, everything: bool = False, force: bool = False, dry_run: bool = False) -> Outcome:
    """Uninstall from every place on record, so that nothing is left pointing at a program that is about to go."""
    projects = places.listed("project")
    steps = [
        functools.partial(uninstall, project=project, everything=everything)
        for project in projects
        if os.path.isdir(project)
    ]
    for name in catalog.CLIENTS:
        scope_type = catalog.scope_type(name)
        steps += [
            functools.partial(uninstall, host=name, project=scope.project and scope.root, everything=everything)
            for scope in (scope_type.of(False), *(scope_type(project, project=True) for project in projects))
            if os.path.exists(scope.ledger) and (not scope.project or scope.config != scope_type.global_root())
        ]
    steps += [functools.partial(exports.withdraw, path) for path in places.listed("export")]
    steps.append(functools.partial(uninstall, everything=everything))
    # A dry run comes first, so that nothing changes if any place refuses.
    outcomes = [step(force=force, dry_run=True) for step in steps]
    if not dry_run:
        outcomes = [step(force=force) for step in steps]
        for project in projects:
            places.note(project, "project", lambda: False)
    return Outcome(
        [subject for outcome in outcomes for subject in outcome.subjects],
        [write for outcome in outcomes for write in outcome.writes],
        next((outcome.ledger for outcome in reversed(outcomes) if outcome.ledger), None),
        [backup for outcome in outcomes for backup in outcome.backups],
        [note for outcome in outcomes for note in outcome.notes],
    )


def add_hook(
    name: str,
    command: str,
    *,
    on: str,
    tools: Sequence[str] = (),
    regex: str | None = None,
    timeout: float = 60,
    rules: str | None = None,
    **options: Unpack[Options],
) -> Outcome:
    """Pipe a JSON payload to a shell command. `on` is "before", "after" or an event's name.

    `rules` is text for the model, which is kept in AGENTS.md for as long as the hook is installed.
    """
    scope = _scope(options)
    if scope.project and redaction.find(command) is not None:
        raise operations.secret_error("the command")
    tools = [tools] if isinstance(tools, str) else tools
    hook = hooks.generated(name, command, on, tools, regex, timeout, project=scope.project)
    return _add(_with_rules(hook, rules), options)


def add_script(name: str, script: str | bytes, *, rules: str | None = None, **options: Unpack[Options]) -> Outcome:
    """Install TypeScript as a hook, unchanged."""
    hook = hooks.verbatim(name, files.encode(script) if isinstance(script, str) else script)
    return _add(_with_rules(hook, rules), options)


def add_instructions(name: str, text: str, **options: Unpack[Options]) -> Outcome:
    """Keep a block of text in AGENTS.md, or in the host's own file of instructions."""
    return _add(Item("instructions", name, {slots.CONTENT: _block_body(text, "instructions")}), options)


def add_mcp(
    name: str,
    *,
    command: Sequence[str] = (),
    environment: Mapping[str, str] | None = None,
    url: str | None = None,
    headers: Mapping[str, str] | None = None,
    **options: Unpack[Options],
) -> Outcome:
    """Add a local server by `command`, or a remote one by `url`."""
    project = _scope(options).project
    if url is not None and not command and not environment:
        return _add(servers.remote(name, url, headers or {}, project=project), options)
    if url is None and command and not headers:
        return _add(servers.local(name, command, environment or {}, project=project), options)
    raise OcbbError("Give either a command, with any environment, or a URL, with any headers.")


def add_skill(
    name: str,
    source: str | os.PathLike[str] | None = None,
    *,
    description: str | None = None,
    text: str | None = None,
    **options: Unpack[Options],
) -> Outcome:
    """Copy a skill's directory or SKILL.md, or write one from `description` and `text`."""
    if source is not None and description is None and text is None:
        return _add(skills.copied(name, os.fspath(source)), options)
    if source is None and description is not None and text is not None:
        return _add(skills.composed(name, description, text), options)
    raise OcbbError("Give either a skill's path, or both a description and a text.")


def remove(kind: Kind, name: str, **options: Unpack[Options]) -> Outcome:
    """Remove one thing. It is no error if it is not there."""
    return operations.run(_scope(options), lambda plan: plan.remove(kind, name), options)


def listing(kind: Kind | None = None, *, project: Where = False, host: str = "opencode") -> list[Installed]:
    """List what is in a scope, whether ocbb put it there or not."""
    scope = _scope({"project": project, "host": host})
    return setup.listing(scope, kind) if isinstance(scope, ClientScope) else installed.listing(scope, kind)


def _is_tools_only(scope: InstallScope) -> bool:
    return setup.is_tools_only(scope) if isinstance(scope, ClientScope) else installed.is_tools_only(scope)


def _with_rules(hook: Item, rules: str | None) -> Item:
    return hook if rules is None else hook._replace(parts={**hook.parts, slots.RULES: _block_body(rules, "rules")})


def _block_body(text: str, subject: str) -> bytes:
    if not text.strip():
        raise OcbbError(f"The {subject} are empty.")
    return files.encode(fences.escape(text.removeprefix("\ufeff")))


def _scope(options: Options) -> InstallScope:
    host = options.get("host", "opencode")
    if host not in catalog.HOSTS:
        raise OcbbError(f"{host!r} is not one of {', '.join(catalog.HOSTS)}.")
    scope_type = OpenCodeScope if host == "opencode" else catalog.scope_type(host)
    return scope_type.of(options.get("project", False))


def _add(item: Item, options: Options) -> Outcome:
    scope = _scope(options)
    if item.kind == "mcp" and isinstance(scope, ClientScope):
        item = setup.translated(scope, item)
    return operations.add(scope, item, options)
