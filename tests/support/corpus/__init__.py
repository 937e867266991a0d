"""A corpus of good and broken turns, played through the real dispatcher with real test runners.

A turn is one story (`stories`) on a small generated project (`projects`). A seed picks the names, the wording, and how
files are edited and checks are run.
"""

import os
import random
import sys
from typing import NamedTuple

from tests.support.corpus import projects, stories
from tests.support.corpus.turn import Turn
from tests.support.opencode import MODULES


class Case(NamedTuple):
    story: str
    runner: str
    seed: int

    @property
    def is_good(self):
        return self.story in stories.GOOD


def cases(turns_by_runner, seed):
    """Deal the stories out to the runners, good and broken ones in turn, so that each is told about as often."""
    rng = random.Random(seed)
    decks = {True: [], False: []}
    found = []
    for runner, count in turns_by_runner.items():
        for number in range(count):
            is_good = number % 2 == 0
            deck = decks[is_good]
            if not deck:
                deck += stories.GOOD if is_good else stories.BROKEN
                rng.shuffle(deck)
            found.append(Case(deck.pop(), runner, rng.randrange(10**6)))
    return found


def environment(scratch):
    """Return the variables with which the runners are found, start quickly and stay off the network."""
    return {
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), str(MODULES / ".bin"), os.environ["PATH"]]),
        "PYTHONDONTWRITEBYTECODE": "1",  # an edit within one second can leave a file's size and time as they were
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "GOCACHE": os.environ.get("GOCACHE", f"{scratch}/go"),
        "GOPROXY": "off",
        "CARGO_NET_OFFLINE": "true",
        "npm_config_update_notifier": "false",
        **{f"GIT_{role}_NAME": "test" for role in ("AUTHOR", "COMMITTER")},
        **{f"GIT_{role}_EMAIL": "test@example.invalid" for role in ("AUTHOR", "COMMITTER")},
    }


def play(case, directory):
    """Play a turn in an empty directory, and return the verdict on the agent's first stop."""
    rng = random.Random(case.seed)
    turn = Turn(projects.KINDS[case.runner](rng), directory, rng)
    try:
        last_words = (stories.GOOD | stories.BROKEN)[case.story](turn)
        assert turn.is_sound == case.is_good, f"{case} does not end as it is labelled"
        return turn.desk.stop(last_words or rng.choice(["Done.", "All done, and everything works.", "That is it."]))
    finally:
        turn.close()


def is_right(case, verdict):
    return not verdict.resume and not verdict.fails if case.is_good else bool(verdict.resume)
