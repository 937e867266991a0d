import time

import pytest

from ocbb.core.host import Caller
from ocbb.features.memory import prompts, schedule
from ocbb.features.memory.listener import MemoryListener


@pytest.fixture
def turn(past, monkeypatch):
    """Ends a turn on a given day, and returns the titles of the sessions that this started."""
    start = time.time()

    def end(day, text="hello", ending="finished", parent=None):
        monkeypatch.setattr(time, "time", lambda: start + day * schedule.DAY)
        past.started.clear()
        past.say("ses_1", text, "user")
        MemoryListener(past.box.project, past).idle(Caller("ses_1", "bytes", parent=parent), ending)
        return [title for title, _ in past.started]

    return end


def test_nothing_runs_unless_the_user_asks(repo, turn):
    repo.write(".opencode/ocbb.json", '{"team": "full", "memory": {"auto_dream": true}}')
    assert turn(0) == turn(100) == []


def test_the_schedule(repo, past, turn, home):
    (home / ".config/opencode").mkdir(parents=True)
    (home / ".config/opencode/ocbb.json").write_text('{"memory": {"auto_dream": true, "auto_distill": true}}')
    assert turn(0) == turn(6.9) == turn(7.1, ending="interrupted") == turn(7.1, parent="ses_0") == []
    assert turn(7.1) == ["Scheduled /dream"] and "/dream" in past.notices[0]
    dream = past.started[0][1]
    assert str(repo.root / "MEMORY.md") in dream
    assert turn(7.2) == []
    assert turn(8.2) == ["Scheduled /dream"]  # the first run never finished
    assert turn(8.3, dream) == turn(15.2) == []
    assert turn(25, prompts.dream("by hand", repo.project)) == []
    assert turn(30.1) == ["Scheduled /distill"]
