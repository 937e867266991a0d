"""Uninstalling from every place on record, so that nothing is left pointing at a program that is about to go."""

import functools
import os

from ocbb.hosts.opencode.install import exports
from ocbb.install import api, places


def uninstall(*, everything: bool = False, force: bool = False, dry_run: bool = False) -> api.Outcome:
    projects = places.listed("project")
    steps = [
        *(
            functools.partial(api.uninstall, project=it, everything=everything)
            for it in filter(os.path.isdir, projects)
        ),
        *(functools.partial(exports.withdraw, it) for it in places.listed("export")),
        functools.partial(api.uninstall, everything=everything),
    ]
    # A refusal anywhere comes before a change anywhere.
    outcomes = [step(force=force, dry_run=True) for step in steps]
    if not dry_run:
        outcomes = [step(force=force) for step in steps]
        for project in projects:
            places.note(project, "project", lambda: False)
    return api.Outcome(
        [subject for it in outcomes for subject in it.subjects],
        [write for it in outcomes for write in it.writes],
        next((it.ledger for it in reversed(outcomes) if it.ledger), None),
        [backup for it in outcomes for backup in it.backups],
        [note for it in outcomes for note in it.notes],
    )
