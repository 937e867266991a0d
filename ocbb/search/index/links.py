"""Noticing that a symbolic link has come to lead elsewhere, which sends no event if the change is outside the tree."""

import os

from ocbb.search.survey import Link, Survey


class LinkTargets:
    """Checks the links of one survey against the disk."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        dangling: dict[str, Link | None] = dict.fromkeys(survey.layout.dangling)
        self._all = dangling | {link.name: link for link in survey.layout.links}
        self._unwatched = dangling | {link.name: link for link in survey.outward_links}
        self._confirmed: dict[str, tuple[int, ...]] = {}  # what each one led to when it last agreed with the survey

    def changed(self, *, check_all: bool) -> bool:
        """Return whether a link leads elsewhere now. Unless `check_all`, those into the tree are left to events."""
        for name, surveyed in (self._all if check_all else self._unwatched).items():
            identity = _identity(os.path.join(self._survey.root, name))
            if identity != self._confirmed.get(name):  # this test takes a tenth as long as resolving the link
                if self._survey.resolve(name) != surveyed:
                    return True
                self._confirmed[name] = identity
        return False


def _identity(path: str) -> tuple[int, ...]:
    """Return a value that changes when a path leads to another file. It is empty if there is none."""
    try:
        info = os.stat(path)
    except OSError:
        return ()
    return info.st_dev, info.st_ino, info.st_ctime_ns
