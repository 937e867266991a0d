"""Noticing that a symbolic link has come to lead elsewhere, which sends no event if the change is outside the tree."""

import os

from ocbb.search.survey import Link, Survey
from ocbb.watch import status


class LinkTargets:
    """Checks the links of one survey against the disk."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        dangling: dict[str, Link | None] = dict.fromkeys(survey.layout.dangling)
        self._all = dangling | {link.name: link for link in survey.layout.links}
        self._unwatched = dangling | {link.name: link for link in survey.outward_links}
        self._confirmed: dict[str, status.Stamp] = {}  # of each one's target, when it last agreed with the survey

    def changed(self, *, check_all: bool) -> bool:
        """Return whether a link leads elsewhere now. Unless `check_all`, those into the tree are left to events."""
        for name, surveyed in (self._all if check_all else self._unwatched).items():
            stamp = status.stamp(os.path.join(self._survey.root, name))
            if stamp != self._confirmed.get(name):  # this test takes a tenth as long as resolving the link
                if self._survey.resolve(name) != surveyed:
                    return True
                self._confirmed[name] = stamp
        return False
