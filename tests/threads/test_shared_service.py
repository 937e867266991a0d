"""`thread list` and `thread show` print the same from the shared service as from the caller's process."""

import pytest

from ocbb.serve.shared import control
from tests.support import services
from tests.support.threads import write

SHARED = {"OCBB_SERVICE": "1"}


@pytest.fixture
def calls(lab):
    """Starts the service, and gives a function that counts the commands that it was sent."""
    lab.run("service", "start", env=SHARED)
    yield lambda: control.running()[0]["calls"]
    services.stop_all(lab.home)


def test_the_output_is_the_same_in_any_directory_and_time_zone(lab, calls):
    lab.up()
    (lab.project / "inner").mkdir()
    lab.run("thread", "new", lab.script("outer", write("a.txt", "é\n")), "--title", "Größe")
    lab.run("thread", "new", lab.script("within"), "--title", "Inner", "-C", "inner")
    commands = [["list"], ["list", "--all", "--json"], ["list", "-C", "inner"], ["show", "last"]]
    for words in commands:
        assert lab.run("thread", *words, env=SHARED) == lab.run("thread", *words)
    assert calls() == len(commands)
    far = {"TZ": "FAR-13"}
    listed_far = lab.run("thread", "list", env=far)
    assert lab.run("thread", "list", env=SHARED | far) == listed_far != lab.run("thread", "list")
    assert "There is no thread" in lab.run("thread", "show", "ses_none", env=SHARED, code=2)


def test_the_caller_starts_a_private_server_itself(lab, calls):
    lab.run("thread", "new", lab.script("first"), "--title", "First")
    assert "First" in lab.run("thread", "list", env=SHARED)
    (service,) = services.processes(lab.home)
    assert (calls(), service.children(), service.cpu_times().children_user) == (1, [], 0)
