"""What an edit does to the file system: metadata, links, parallel calls and failures."""

import errno
import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from ocbb.errors import OcbbError
from tests.support.tools import OCBB

APPEND = {"op": "append", "lines": "new"}


def test_mode_owner_and_attributes_are_kept(box):
    path = box.write("a", "old\n")
    if os.geteuid() == 0:
        os.chown(path, 1234, 5678)
    path.chmod(0o2751)
    if hasattr(os, "setxattr"):
        os.setxattr(path, "user.note", b"kept")
    os.utime(path, (1, 1))
    before = path.stat()
    box.edit("a", APPEND)
    after = path.stat()
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)
    assert after.st_mtime > 1
    assert not hasattr(os, "getxattr") or os.getxattr(path, "user.note") == b"kept"
    assert os.listdir(box.root) == ["a"]


def test_symlinks_and_hard_links_are_kept(box):
    os.link(box.write("a", "a long first line\n"), box.root / "hard")
    (box.root / "soft").symlink_to("a")
    box.edit("soft", APPEND)
    box.edit("a", {"pos": box.read("a")[1], "lines": None})
    assert (box.root / "soft").is_symlink()
    assert box.bytes("hard") == box.bytes("a") == b"new\n"
    files = [{"filePath": name, "edits": [{"op": "append", "lines": name}]} for name in ("a", "hard")]
    assert "same file" in box.refused("hashline_edit", files=files)


def test_a_read_only_file_is_refused(box):
    box.write("a", "old\n").chmod(0o444)
    assert "read-only" in box.refused_edit("a", APPEND)
    assert "read-only" in box.refused_edit("a", delete=True)


def test_parallel_threads_lose_nothing(box):
    box.write("a", "".join(f"line {n}\n" for n in range(1, 51)))
    at = box.read("a")
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda n: box.edit("a", {"pos": at[n], "lines": [f"new {n}", "}"]}), at))
    assert box.bytes("a").decode() == "".join(f"new {n}\n}}\n" for n in at)


def test_of_identical_parallel_edits_one_lands(box):
    box.write("a", "old\n")
    edit = APPEND | {"pos": box.read("a")[1]}
    with ThreadPoolExecutor(8) as pool:
        calls = [pool.submit(box.edit, "a", edit) for _ in range(8)]
    assert sum(call.exception() is None for call in calls) == 1
    assert box.bytes("a") == b"old\nnew\n"


def test_an_edit_that_its_twin_overtakes_during_the_permission_question_is_refused(box, monkeypatch):
    box.write("a", "old\n")
    edit = APPEND | {"pos": box.read("a")[1]}

    def overtake(changes):
        monkeypatch.setattr(box.access, "edit", lambda changes: None)
        box.edit("a", edit)

    monkeypatch.setattr(box.access, "edit", overtake)
    with pytest.raises(OcbbError, match="already applied"):
        box.edit("a", edit)
    assert box.bytes("a") == b"old\nnew\n"


@pytest.mark.parametrize("shared_cache", [True, False])
def test_parallel_processes_lose_nothing(box, tmp_path, shared_cache):
    box.write("a", "".join(f"line {n}\n" for n in range(1, 9)))
    at = box.read("a")

    def edit(n):
        env = os.environ | ({} if shared_cache else {"OCBB_CACHE_DIR": str(tmp_path / str(n))})
        where = ["--pos", at[n]] if shared_cache else []
        return box.cli("tool", "hashline_edit", "a", "--op", "append", *where, "--lines", f"new {n}", env=env)

    with ThreadPoolExecutor(8) as pool:
        assert [done.stderr for done in pool.map(edit, at)] == [""] * 8
    lines = box.bytes("a").decode().splitlines()
    expected = [line for n in at for line in (f"line {n}", f"new {n}")]
    assert lines == expected if shared_cache else sorted(lines) == sorted(expected)


def test_a_symlink_swapped_in_while_the_question_is_open_is_not_followed(box, tmp_path):
    box.write("dir/a", "old\n")

    def swap(_changes):
        (box.root / "dir").rename(tmp_path / "outside")
        (box.root / "dir").symlink_to(tmp_path / "outside")

    box.access.edit = swap
    assert "nothing was written" in box.refused("hashline_edit", filePath="dir/a", edits=[APPEND])
    assert (tmp_path / "outside/a").read_text() == "old\n"


def test_a_file_changed_while_the_question_is_open_is_not_deleted(box):
    box.write("a", "old\n")
    box.access.edit = lambda _changes: box.write("a", "old\nnew work\n")
    assert "changed" in box.refused("hashline_edit", filePath="a", delete=True)
    assert box.bytes("a") == b"old\nnew work\n"


@pytest.mark.parametrize("linked", [False, True])
def test_a_write_that_runs_out_of_room_leaves_every_file_whole(box, linked):
    box.fill({"a": "a\n", "b": "b\n"})
    for name in "ab" * linked:
        os.link(box.root / name, box.root / f"{name}-link")
    files = [{"filePath": "a", "edits": [APPEND]}, {"filePath": "new/c", "edits": [APPEND]}]
    files.append({"filePath": "b", "edits": [{"op": "prepend", "lines": "x" * 600_000}]})
    before = box.snapshot()

    def limit():
        import resource  # which Windows lacks

        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    done = box.cli("tool", "hashline_edit", "--input", "-", input=json.dumps({"files": files}), preexec_fn=limit)
    assert done.returncode == 2
    assert "File too large" in done.stderr
    assert box.snapshot() == before


@pytest.mark.parametrize("failure", [OSError(errno.EIO, "Input/output error"), KeyboardInterrupt()])
def test_a_failure_at_the_last_step_rolls_everything_back(box, monkeypatch, failure):
    box.fill({"edit": "a\n", "delete": "b\n", "move": "c\n"})
    files = [
        {"filePath": "edit", "edits": [APPEND]},
        {"filePath": "deep/er/create", "edits": [APPEND]},
        {"filePath": "delete", "delete": True},
        {"filePath": "move", "edits": [APPEND], "rename": "other/moved"},
    ]
    before, rename = box.snapshot(), os.rename

    def failing(source, target):
        if target.endswith("moved"):
            raise failure
        rename(source, target)

    monkeypatch.setattr(os, "rename", failing)
    with pytest.raises((OcbbError, KeyboardInterrupt)):
        box.call("hashline_edit", files=files)
    assert box.snapshot() == before


@pytest.mark.parametrize("linked", [False, True])
def test_a_kill_mid_write_leaves_the_file_whole(box, linked):
    old = (b"x" * 999 + b"\n") * 60_000
    path = box.write("a", old)
    if linked:
        os.link(path, box.root / "link")
    command = [*OCBB, "tool", "hashline_edit", "a", "--op", "prepend", "--lines", "new"]
    child = subprocess.Popen(command, cwd=box.root, start_new_session=True, stdout=subprocess.DEVNULL)
    while child.poll() is None and path.stat().st_size == len(old) and len(os.listdir(box.root)) == 1 + linked:
        pass
    os.killpg(child.pid, signal.SIGKILL)
    assert child.wait() == -signal.SIGKILL
    deadline = time.monotonic() + 10  # a write in place is finished by a process of its own
    while path.read_bytes() not in (old, b"new\n" + old):
        assert time.monotonic() < deadline
    box.edit("a", APPEND)
    assert len(os.listdir(box.root)) == 1 + linked


@pytest.mark.skipif(sys.platform != "darwin", reason="these are macOS's programs")
def test_an_edit_keeps_extended_attributes_and_the_access_list_on_macos(box):
    path = str(box.write("a.txt", "old\n"))
    subprocess.run(["xattr", "-w", "org.example.note", "kept", path], check=True)
    subprocess.run(["chmod", "+a", "everyone deny execute", path], check=True)
    box.edit("a.txt", {"pos": box.read("a.txt")[1], "lines": "new"})
    listed = subprocess.check_output(["/bin/ls", "-le@", path], text=True)
    assert "org.example.note" in listed
    assert "everyone deny execute" in listed
