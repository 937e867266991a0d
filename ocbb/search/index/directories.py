"""Finding out, without file events, whether a tree still has the entries that its survey found.

Most changes to a directory leave it with the same names: an edit renames a new file over the old one. Reading that
one directory again is far cheaper than a new survey of the whole tree.
"""

import functools
import os

from ocbb.search.survey import Survey, entries
from ocbb.watch import status


class Directories:
    """The directories of one survey, each with the stamp that it had when it was last known to agree with it."""

    def __init__(self, survey: Survey, started: int) -> None:
        """`started` is when the survey began, in nanoseconds since the epoch."""
        self._survey = survey
        self._stamps = {name: _if_settled(self._stamp(name), started) for name in survey.layout.directories}

    def changed(self, now: int) -> bool:
        """Return whether an entry has come, gone or become another kind of thing."""
        for name, known in self._stamps.items():
            stamp = self._stamp(name)
            if stamp != known:
                if not stamp or not self._agrees(name):
                    return True
                self._stamps[name] = _if_settled(stamp, now)
        return False

    def _stamp(self, name: str) -> status.Stamp:
        return status.stamp(os.path.join(self._survey.root, name, ""))

    def _agrees(self, directory: str) -> bool:
        """Return whether a directory has the surveyed entries. One with a link never does: it may lead elsewhere."""
        found = list(entries(self._survey.root, directory))
        if any(entry.is_symlink() for entry in found):
            return False
        return {entry.name: entry.is_dir() for entry in found} == self._surveyed.get(directory, {})

    @functools.cached_property
    def _surveyed(self) -> dict[str, dict[str, bool]]:
        """The entries of each directory, and whether each is a directory itself."""
        survey, layout = self._survey, self._survey.layout
        kinds = dict.fromkeys(survey.files, False) | dict.fromkeys(layout.directories - {""}, True) | layout.ignored
        kinds |= {link.name: link.is_directory for link in layout.links}
        for path in layout.rule_sources:
            if os.path.basename(path) == ".git":
                kinds[os.path.relpath(path, survey.root).replace(os.sep, "/")] = os.path.isdir(path)
        surveyed: dict[str, dict[str, bool]] = {}
        for name, is_directory in kinds.items():
            parent, _, base = name.rpartition("/")
            surveyed.setdefault(parent, {})[base] = is_directory
        return surveyed


def _if_settled(stamp: status.Stamp, moment: int) -> status.Stamp | None:
    return stamp if stamp and status.is_settled(stamp, moment) else None
