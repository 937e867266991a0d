"""Adding, removing and listing items in any host's scope. A change is planned and committed under the ledger's lock."""

import contextlib
import glob
import os
from collections.abc import Callable
from typing import NamedTuple, TypedDict

from ocbb import redaction
from ocbb.errors import OcbbError
from ocbb.hashline import locks
from ocbb.hashline.writer import ChangedError
from ocbb.install import files, ledger, places, slots
from ocbb.install.files import Write
from ocbb.install.ledger import KINDS, Kind
from ocbb.install.plan import Item, Plan, State
from ocbb.install.scope import InstallScope, Where

_RETRIES = 5


class Options(TypedDict, total=False):
    """The keywords that every change takes."""

    host: str  # "opencode" if it is left out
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
    """One item in a listing. `owner` is None if no installer has a record of the item."""

    kind: Kind
    name: str
    state: State
    owner: str | None
    path: str


def add(scope: InstallScope, item: Item, options: Options) -> Outcome:
    """Install or update an item. In a project, one that holds a secret is refused."""
    if scope.project:
        for part, content in item.parts.items():
            text = content.decode(errors="replace")
            if (at := redaction.find(text, named=False)) is not None:
                line = text.count("\n", 0, at) + 1
                raise secret_error(f"line {line} of {'the text' if part == slots.CONTENT else part}")
    return run(scope, lambda plan: plan.add(item), options)


def uninstall(scope: InstallScope, options: Options, *, everything: bool) -> Outcome:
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
            plan.notes.append(f"Still in {scope.root}: {', '.join(kept)}. {advice}")

    return run(scope, steps, options)


def listing(
    scope: InstallScope, only: Kind | None, plugin_is_current: Callable[[ledger.LedgerEntry], bool]
) -> list[Installed]:
    """List the items in a scope, of one kind or of all, whether ocbb put them there or not."""
    plan = Plan(scope)
    found = []
    for kind in [only] if only else KINDS:
        foreign = scope.foreign(kind)
        present = {name: item.path for name, item in foreign.items()} | scope.present(kind)
        for name in sorted({*plan.ledger.entries.get(kind, {}), *present}):
            if not (entry := plan.ledger.get(kind, name)):
                owner = foreign[name].owner if name in foreign else None
                found.append(Installed(kind, name, "unowned", owner, present[name]))
                continue
            state = plan.state(kind, name, entry)
            if kind == "plugin" and state == "installed" and not plugin_is_current(entry):
                state = "outdated"
            found.append(Installed(kind, name, state, entry.owner, scope.locate(kind, name, slots.SKILL_FILE).path))
    return found


def secret_error(place: str) -> OcbbError:
    return OcbbError(
        f"There is a secret in {place}, and a project's files get committed. Read it from an environment variable."
    )


def run(scope: InstallScope, steps: Callable[[Plan], None], options: Options) -> Outcome:
    """Have `steps` fill a new plan, and commit that plan unless this is a dry run."""
    dry_run = options.get("dry_run", False)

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
        # The project is recorded first, so that a kill cannot leave one that an uninstall would not find.
        places.note(scope.root, "project")
    try:
        with locks.lock_files([os.path.realpath(scope.ledger)]):
            # An editor, or a run that shares no lock with this one, may save between the plan and its commit.
            for _ in range(_RETRIES):
                with contextlib.suppress(ChangedError):
                    return attempt()
            return attempt()
    finally:
        if scope.project:
            places.note(scope.root, "project", lambda: _has_ledger(scope.root, scope.ledger))


def _has_ledger(project: str, example: str) -> bool:
    """Whether any host has a ledger in the project. Each keeps it under the same name in its own hidden folder."""
    return bool(glob.glob(os.path.join(".*", os.path.basename(example)), root_dir=project))
