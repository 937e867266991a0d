"""A caller with fewer rights than the service gets nothing from it."""

import subprocess
import sys

from tests.support import services
from tests.support.tools import OCBB

NO_NEW_PRIVILEGES = ["setpriv", "--no-new-privs"]  # as Landlock, seccomp and bubblewrap require
OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]
NO_NETWORK = ["unshare", "--map-root-user", "--net"]
# A client without the check of its own, which asks the test's service for its status.
UNCHECKED_CLIENT = """
import _socket, sys
from ocbb.relay import channel
service = channel.Channel(_socket.socket(_socket.AF_UNIX), sys.argv[1])
channel.with_short_path(sys.argv[1], service.socket.connect)
try:
    print("root" in service.request(("status",)))
except channel.UnansweredError:
    print("refused")
"""


def run(box, *command):
    return subprocess.run(command, cwd=box.root, capture_output=True, text=True)


def test_the_service_refuses_a_confined_process(box, home):
    services.start(box)
    (socket,) = home.glob("cache/service/*.sock")
    confinements = ([], NO_NEW_PRIVILEGES, OWN_MOUNTS, NO_NETWORK)
    answers = [run(box, *prefix, sys.executable, "-c", UNCHECKED_CLIENT, socket).stdout for prefix in confinements]
    assert answers == ["True\n", "refused\n", "refused\n", "refused\n"]


def test_a_directory_that_a_sandbox_hides_stays_hidden(box):
    box.fill({"open.txt": "needle", "hidden/b.txt": "needle"})
    services.with_index(box)
    hiding = [*OWN_MOUNTS, "sh", "-c", 'mount -t tmpfs none hidden && exec "$@"', "sh"]
    assert run(box, *hiding, *OCBB, "tool", "grep", "needle").stdout == "open.txt\n"
    assert box.cli("tool", "grep", "needle").stdout == "hidden/b.txt\nopen.txt\n"


def test_a_process_whose_sandbox_cannot_be_read_starts_no_service(box, home):
    box.write("a.txt", "needle")
    for _ in range(2):
        assert run(box, *NO_NEW_PRIVILEGES, *OCBB, "tool", "grep", "needle").stdout == "a.txt\n"
    assert "no sandbox" in run(box, *NO_NEW_PRIVILEGES, *OCBB, "service", "start").stderr
    assert not services.processes(home)


def test_a_caller_does_not_talk_to_a_confined_service_at_its_address(box, home):
    box.write("a.txt", "needle")
    usual = services.start(box)
    (socket,) = home.glob("cache/service/*.sock")
    assert run(box, *OWN_MOUNTS, *OCBB, "service", "start").returncode == 0
    (confined,) = set(home.glob("cache/service/*.sock")) - {socket}
    socket.unlink()
    socket.symlink_to(confined)
    assert "none running" in box.cli("status").stdout
    assert services.ended(usual)
