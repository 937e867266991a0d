"""Installing, adding, removing and listing: the operations behind the commands, for use from Python too.

Every change takes the keywords of `Options` and returns an `Outcome`. Failures raise `OcbbError`.
"""

import contextlib
import os
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypedDict, Unpack

from ocbb import invocation, redaction
from ocbb.errors import OcbbError
from ocbb.hashline import locks
from ocbb.hashline.writer import ChangedError
from ocbb.hosts.opencode.install import hooks, plugin, servers, skills
from ocbb.install import fences, files, ledger, places, slots
from ocbb.install.files import Write
from ocbb.install.ledger import KINDS, Kind
from ocbb.install.plan import Item, Plan, RefusedError, State
from ocbb.install.scope import Scope, Where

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
]


class Options(TypedDict, total=False):
    project: Where
    owner: str
    force: bool
    dry_run: bool


class Outcome(NamedTuple):
    """What was done, or in a dry run what would be. `ledger` is the change to the ledger, if any."""

    subjects: list[tuple[Kind, str]]
    writes: list[Write]
    ledger: Write | None
    backups: list[str]
    notes: list[str]

    @property
    def changed(self) -> bool:
        return bool(self.writes or self.ledger)


class Installed(NamedTuple):
    kind: Kind
    name: str
    state: State
    owner: str | None
    path: str


def install(*, tools_only: bool | None = None, **options: Unpack[Options]) -> Outcome:
    """Install or update ocbb's own plugin. With `tools_only` left out, an update keeps the earlier choice."""
    scope = _scope(options)
    if tools_only is None:
        tools_only = is_tools_only(project=options.get("project", False))
    outcome = _add(_plugin(scope, tools_only=tools_only), options)
    for path in plugin.full_copies(scope.root if scope.project else invocation.cwd()) if tools_only else ():
        if path != plugin.path_in(scope):
            outcome.notes.append(
                f"{path} is a full install, so agents, gates and MCP servers stay on wherever it loads. "
                "Install that one with --tools-only too, or uninstall it."
            )
    return outcome


def is_tools_only(*, project: Where = False) -> bool:
    """Whether a scope's plugin was installed with --tools-only. If the file is lost, the ledger's hash tells."""
    scope = Scope.of(project)
    if os.path.exists(path := plugin.path_in(scope)):
        return plugin.is_tools_only(path)
    entry = Plan(scope).ledger.get("plugin", "ocbb")
    return entry is not None and _is_current(entry, scope, tools_only=True)


def uninstall(*, everything: bool = False, **options: Unpack[Options]) -> Outcome:
    """Remove the plugin and the owner's entries that run ocbb, or with `everything` all of the owner's entries."""
    owner = options.get("owner", ledger.OWNER)

    def steps(plan: Plan) -> None:
        plan.remove("plugin", "ocbb")
        kept = []
        for kind, named in plan.ledger.entries.items():
            for name, entry in list(named.items()):
                if entry.owner == owner and (everything or entry.runs_ocbb):
                    plan.remove(kind, name)
                else:
                    kept.append(f"{kind} {name}")
        if kept:
            advice = "Other owners added them." if everything else "`ocbb remove` or --all takes them out."
            plan.notes.append(f"Still in {plan.scope.root}: {', '.join(kept)}. {advice}")

    return _run(steps, options)


def add_hook(
    name: str,
    command: str,
    *,
    on: str,
    tools: Sequence[str] = (),
    regex: str | None = None,
    timeout: float = 60,
    **options: Unpack[Options],
) -> Outcome:
    """Pipe a JSON payload to a shell command. `on` is "before", "after" or an event's name."""
    scope = _scope(options)
    if scope.project and redaction.find(command) is not None:
        raise _secret("the command")
    tools = [tools] if isinstance(tools, str) else tools
    return _add(hooks.generated(name, command, on, tools, regex, timeout, project=scope.project), options)


def add_script(name: str, script: str | bytes, **options: Unpack[Options]) -> Outcome:
    """Install TypeScript as a hook, unchanged."""
    return _add(hooks.verbatim(name, files.encode(script) if isinstance(script, str) else script), options)


def add_instructions(name: str, text: str, **options: Unpack[Options]) -> Outcome:
    """Keep a block of text in AGENTS.md."""
    if not text.strip():
        raise OcbbError("The instructions are empty.")
    body = files.encode(fences.escape(text.removeprefix("\ufeff")))
    return _add(Item("instructions", name, {slots.CONTENT: body}), options)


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
    return _run(lambda plan: plan.remove(kind, name), options)


def listing(kind: Kind | None = None, *, project: Where = False) -> list[Installed]:
    """What is in a scope, whether ocbb put it there or not."""
    plan = Plan(scope := Scope.of(project))
    found = []
    for each in [kind] if kind else KINDS:
        present = slots.present(scope, each)
        for name in sorted({*plan.ledger.entries.get(each, {}), *present}):
            if not (entry := plan.ledger.get(each, name)):
                found.append(Installed(each, name, "unowned", None, present[name]))
                continue
            state = plan.state(each, name, entry)
            if each == "plugin" and state == "installed":
                current = _is_current(entry, scope, tools_only=is_tools_only(project=project))
                state = "installed" if current else "outdated"
            found.append(Installed(each, name, state, entry.owner, slots.locate(scope, each, name, "SKILL.md").path))
    return found


def _scope(options: Options) -> Scope:
    return Scope.of(options.get("project", False))


def _plugin(scope: Scope, *, tools_only: bool) -> Item:
    source = plugin.source(project=scope.project, tools_only=tools_only)
    return Item("plugin", "ocbb", {slots.CONTENT: source.encode()}, runs_ocbb=True)


def _is_current(entry: ledger.Entry, scope: Scope, *, tools_only: bool) -> bool:
    content = _plugin(scope, tools_only=tools_only).parts[slots.CONTENT]
    return entry.hashes.get(slots.CONTENT) == ledger.digest(content)


def _secret(place: str) -> OcbbError:
    return OcbbError(
        f"There is a secret in {place}, and a project's files get committed. Read it from an environment variable."
    )


def _add(item: Item, options: Options) -> Outcome:
    for part, content in item.parts.items() if _scope(options).project else ():
        text = content.decode(errors="replace")
        if (at := redaction.find(text, named=False)) is not None:
            line = text.count("\n", 0, at) + 1
            raise _secret(f"line {line} of {'the text' if part == slots.CONTENT else part}")
    return _run(lambda plan: plan.add(item), options)


def _run(steps: Callable[[Plan], None], options: Options) -> Outcome:
    scope, dry_run = _scope(options), options.get("dry_run", False)

    def attempt() -> Outcome:
        plan = Plan(scope, owner=options.get("owner", ledger.OWNER), force=options.get("force", False))
        steps(plan)
        outcome = Outcome(plan.subjects, plan.writes, plan.record, list(plan.backups), plan.notes)
        files.check(outcome.writes)
        if not dry_run:
            plan.commit()
        return outcome

    if dry_run:
        return attempt()
    if scope.project:
        # First, so that a kill cannot leave a project that an uninstall would not find.
        places.note(scope.root, "project")
    try:
        with locks.turn([os.path.realpath(scope.ledger)]):
            # An editor, or a run that shares no lock with this one, may save between the plan and its commit.
            for _ in range(5):
                with contextlib.suppress(ChangedError):
                    return attempt()
            return attempt()
    finally:
        if scope.project:
            places.note(scope.root, "project", lambda: os.path.exists(scope.ledger))
