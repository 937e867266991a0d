"""The index gives the answer of a full scan, whatever happened to the tree."""

import contextlib
import errno
import mmap
import os
import random
import shutil
import subprocess
import sys
import threading
from collections import namedtuple
from pathlib import Path

import psutil
import pytest

from ocbb import process, registry
from ocbb.core.context import Context
from ocbb.errors import OcbbError
from ocbb.hosts.opencode.access import HostAccess
from ocbb.hosts.opencode.hosts import HOSTS
from ocbb.search import candidates
from ocbb.search.index import grams
from ocbb.search.index import tree as tree_module
from ocbb.search.index.index import Index, IndexState
from ocbb.workspace import STAGED
from tests.support.indexed import IndexedBox
from tests.support.opencode import wait_for
from tests.support.tools import Box, git

WATCHERS = ["inotify", "stat"] if sys.platform == "linux" else ["stat"]
WORDS = ["alpha", "Beta", "gamma_ray", "délta", "DÉLTA", "\u212aelvin", "kelvin", "mi\u017ft", "a.b", "x", "foo(1)"]
ATOMS = ["alpha", "eta", "gamma", "délta", "kelvin", "mist", r"a\.b", "a.b", r"\w+", " ", r"\s", "[a-c]", "x", "^", "$"]


@pytest.fixture(params=WATCHERS)
def indexed(request, repo, monkeypatch):
    monkeypatch.setenv("OCBB_WATCH", request.param)
    repo.fill({"src/a.txt": "needle\n", "src/b.txt": "hay\n", ".gitignore": "ignored/\n", "ignored/c.txt": "needle\n"})
    (repo.root / "empty/deeper").mkdir(parents=True)
    with IndexedBox(repo.root) as box:
        yield box


@pytest.fixture
def paused(monkeypatch):
    """A lock that keeps every index from refreshing while a test holds it."""
    lock, refresh = threading.Lock(), tree_module.IndexedTree.refresh

    def guarded(tree, *, quick):
        with lock:
            return refresh(tree, quick=quick)

    monkeypatch.setattr(tree_module.IndexedTree, "refresh", guarded)
    return lock


def needles(box):
    """The files that hold the needle, which the index must have answered for."""
    answered = box.answered
    names = box.names("grep", pattern="needle")
    assert box.answered == answered + 1
    return names


def test_every_kind_of_change_is_seen_at_once(indexed):
    root = indexed.root
    assert needles(indexed) == ["src/a.txt"]
    for number in range(20):
        indexed.write("src/b.txt", ["needle\n", "noodle\n"][number % 2])
        assert ("src/b.txt" in needles(indexed)) == (number % 2 == 0)
    indexed.fill({"empty/deeper/new.txt": "needle", "made/just/now.txt": "needle"})
    assert needles(indexed) == ["empty/deeper/new.txt", "made/just/now.txt", "src/a.txt"]
    shutil.rmtree(root / "empty")
    (root / "src/a.txt").rename(root / "src/z.txt")
    (root / "made").rename(root / "moved")
    assert needles(indexed) == ["moved/just/now.txt", "src/z.txt"]
    indexed.write("moved/just/later.txt", "needle")
    assert needles(indexed) == ["moved/just/later.txt", "moved/just/now.txt", "src/z.txt"]
    assert indexed.names("glob", pattern="*.txt")[0] in ("moved/just/later.txt", "moved/just/now.txt")
    os.utime(root / "src/b.txt", (0, 2**32))
    assert indexed.names("glob", pattern="*.txt")[0] == "src/b.txt"


def test_what_an_edit_has_staged_is_never_searched(indexed):
    indexed.write(STAGED.replace("*", "0123456789ab"), "needle\n")
    assert needles(indexed) == Box(indexed.root).names("grep", pattern="needle") == ["src/a.txt"]


def test_one_large_file_among_many_is_counted_and_not_printed(repo, monkeypatch):
    repo.fill({"a.log": "needle\n" * 200_000, **{f"b/{number}.txt": "needle\n" for number in range(3000)}})
    with IndexedBox(repo.root) as box:
        monkeypatch.setattr(candidates, "_ONE_RUN_BYTES", 1 << 20)
        monkeypatch.setattr(process.running, "OUTPUT_CAP", 1 << 20)
        assert box.call("grep", pattern="needle", output_mode="content").data["next_offset"] == 50


def test_a_directory_swapped_for_one_with_the_same_names(indexed, tmp_path):
    other = tmp_path / "other"
    other.mkdir()
    (other / "a.txt").write_text("noodle\n")
    (other / "b.txt").write_text("needle\n")
    (indexed.root / "src").rename(tmp_path / "old")
    other.rename(indexed.root / "src")
    assert needles(indexed) == ["src/b.txt"]


def test_what_vanishes_while_the_tree_is_listed_leaves_no_warning(repo, monkeypatch):
    run = process.run
    monkeypatch.setattr(process, "run", lambda argv, **more: run([*argv, *["gone"] * ("--debug" in argv)], **more))
    repo.write("a.txt", "needle\n")
    with IndexedBox(repo.root) as box:
        assert (box.text("grep", pattern="needle"), box.answered) == ("a.txt", 1)


def test_a_branch_switch(indexed):
    git(indexed.root, "add", "-A")
    git(indexed.root, "commit", "-m", "one")
    git(indexed.root, "switch", "-c", "other")
    indexed.fill({"src/a.txt": "hay", **{f"lib/{n}/x.txt": "needle" for n in range(300)}})
    git(indexed.root, "add", "-A")
    git(indexed.root, "commit", "-m", "two")
    for branch, total in (("main", 1), ("other", 300), ("main", 1)):
        git(indexed.root, "switch", branch)
        assert indexed.call("grep", pattern="needle").data["total"] == total


def test_ignore_rules_wherever_they_change(indexed, home):
    indexed.write(".gitignore", "")
    assert needles(indexed) == ["ignored/c.txt", "src/a.txt"]
    indexed.write("src/.gitignore", "*\n")
    assert needles(indexed) == ["ignored/c.txt"]
    indexed.write("src/.gitignore", "b.txt\n.gitignore\n")
    assert needles(indexed) == ["ignored/c.txt", "src/a.txt"]
    rules = [indexed.root / ".git/info/exclude", indexed.root.parent / ".ignore", home / ".config/git/ignore"]
    for path in rules:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("c.txt\n")
        assert needles(indexed) == ["src/a.txt"], path
        path.unlink()
        assert needles(indexed) == ["ignored/c.txt", "src/a.txt"], path


def test_writes_that_send_no_event_are_seen_after_a_shell_command(indexed, tmp_path):
    indexed.write("mapped", "......\n")
    with open(indexed.root / "mapped", "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped[:6] = b"noodle"
        assert needles(indexed) == ["src/a.txt"]
        mapped[:6] = b"needle"  # the page is dirty already, so not even the timestamp moves
        indexed.index.invalidate()
        assert needles(indexed) == ["mapped", "src/a.txt"]
    os.link(indexed.root / "src/b.txt", tmp_path / "link")
    indexed.index.invalidate()
    needles(indexed)
    (tmp_path / "link").write_text("needle\n")  # a file known to have links is checked on every query
    assert "src/b.txt" in needles(indexed)


@pytest.mark.parametrize("remove", [shutil.rmtree, lambda root: root.rename(f"{root}.old")])
def test_the_workspace_is_made_anew(paused, indexed, remove):
    assert needles(indexed) == ["src/a.txt"]
    with paused:  # keeps the background thread from listing a half-deleted tree
        remove(indexed.root)
        indexed.fill({"src/a.txt": "hay\n", "src/b.txt": "needle\n"})
    assert needles(indexed) == ["src/b.txt"]
    indexed.write("src/c.txt", "needle\n")
    assert needles(indexed) == ["src/b.txt", "src/c.txt"]


def test_they_are_also_found_when_idle(indexed, tmp_path):
    os.link(indexed.root / "src/b.txt", tmp_path / "link")
    (tmp_path / "link").write_text("needle\n")
    wait_for(lambda: "src/b.txt" in needles(indexed))


@pytest.mark.skipif(sys.platform != "linux", reason="inotify is Linux's")
def test_an_overflowing_event_queue(paused, repo):
    repo.fill({"a": "", "b": "", "c": "hay"})
    room = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    with IndexedBox(repo.root) as box:
        with paused:  # keeps the background thread from draining the queue
            for number in range(room + 10):
                os.utime(repo.root / "ab"[number % 2])
            repo.fill({"c": "needle", "d": "needle"})
        assert needles(box) == ["c", "d"]


@pytest.mark.skipif(sys.platform != "linux", reason="inotify is Linux's")
def test_at_the_watch_limit_stat_checks_take_over(repo, monkeypatch):
    def exhausted(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    repo.write("a", "hay")
    with IndexedBox(repo.root) as box:
        monkeypatch.setattr("ocbb.watch.inotify.InotifyCursor.cover", exhausted)
        repo.write("new/b", "hay")
        assert needles(box) == []
        repo.fill({"new/b": "needle", "new/c": "needle"})
        assert needles(box) == ["new/b", "new/c"]


@pytest.mark.parametrize("reason", ["home directory", "file system", "over 1 files", "GiB"])
def test_where_there_is_no_index_a_scan_answers(repo, monkeypatch, reason):
    repo.fill({"a": "needle", "b": "hay"})
    match reason:
        case "home directory":
            monkeypatch.setenv("HOME", str(repo.root))
            monkeypatch.setenv("USERPROFILE", str(repo.root))
        case "file system":
            mount = namedtuple("Mount", "mountpoint fstype opts")
            mounts = [mount(repo.root.anchor, "ext4", ""), mount(str(repo.root / "share"), "virtiofs", "")]
            monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
        case "over 1 files":
            monkeypatch.setattr(tree_module, "MAX_FILES", 1)
        case "GiB":
            monkeypatch.setattr(tree_module, "MAX_BYTES", 5)
    box = Box(repo.root, index := Index(str(repo.root)))
    assert box.names("grep", pattern="needle") == ["a"]
    wait_for(lambda: reason in index.off_reason)
    assert box.names("grep", pattern="needle") == ["a"]


def test_no_call_waits_for_the_build_and_nothing_is_written_to_the_project(repo, monkeypatch):
    repo.write("a", "needle")
    before, release, add = repo.snapshot(), threading.Event(), grams.Arena.add
    monkeypatch.setattr(grams.Arena, "add", lambda *given, **named: release.wait() and add(*given, **named))
    with contextlib.closing(Index(str(repo.root))) as index:
        box = Box(repo.root, index)
        assert index.state is IndexState.UNUSED
        for _ in range(20):
            assert box.names("grep", pattern="needle") == ["a"]
        assert index.state is IndexState.BUILDING
        release.set()
        wait_for(lambda: index.state is IndexState.READY)
    assert repo.snapshot() == before


def test_files_that_find_no_room_are_always_candidates(repo, monkeypatch):
    monkeypatch.setattr(grams, "ARENA_BYTES", 4096)
    repo.fill({f"{n:02}": "needle" if n % 2 else "hay" for n in range(90)})
    with IndexedBox(repo.root) as box:
        assert needles(box) == [f"{n:02}" for n in range(1, 90, 2)]


def test_text_across_the_edges_of_a_files_chunks(repo):
    repo.fill({f"{n}": b"." * ((1 << 17) - n) + b"needle" for n in range(8)})
    with IndexedBox(repo.root) as box:
        assert len(needles(box)) == 8


def test_kelvin_signs_across_the_edges_of_a_files_chunks(repo):
    repo.fill({f"{n}": "." * ((1 << 17) - n) + "\u212a" * 4 for n in range(13)})
    with IndexedBox(repo.root) as box:
        assert len(box.names("grep", pattern="kkkk", ignore_case=True)) == 13


def test_an_early_stop_gives_the_same_page_and_marks_its_total(repo, monkeypatch):
    monkeypatch.setattr(candidates, "CHEAP_BYTES", 0)
    repo.fill({f"{n:03}": "needle\n" * (n % 3) for n in range(900)})
    with IndexedBox(repo.root) as box:
        for mode in ("files_with_matches", "content"):
            for offset in (0, 130):
                fast, full = (
                    searcher.call("grep", pattern="needle", output_mode=mode, offset=offset) for searcher in (box, repo)
                )
                assert (fast.data["files"], fast.data["next_offset"]) == (full.data["files"], full.data["next_offset"])
                assert fast.data["total"] <= full.data["total"]
                assert ("at least" in fast.text) == (not fast.data["total_is_exact"])
                assert offset or "at least" in fast.text
        count = {"pattern": "needle", "output_mode": "count"}
        assert box.text("grep", **count) == repo.text("grep", **count)


@pytest.mark.parametrize(
    ("matching", "only_candidates", "footer"),
    [
        (1000, 0, "[1-50 of at least 51 matching lines in 51 files; continue with offset=50]"),
        (90, 0, "[1-50 of at least 76 matching lines in 76 files; continue with offset=50]"),
        (60, 40, ""),
    ],
    ids=["far more", "somewhat more", "a small remainder"],
)
def test_a_models_search_looks_past_its_page_only_if_the_rest_may_fit(
    repo, monkeypatch, matching, only_candidates, footer
):
    monkeypatch.setattr(candidates, "CHEAP_BYTES", 0)
    repo.fill({f"{n:04}": "needle" if n < matching else "NEEDLE" for n in range(matching + only_candidates)})
    with IndexedBox(repo.root) as box:
        context = Context(box.project, box.access, process.Cancel(), for_model=True)
        result = registry.named("grep").call({"pattern": "needle"}, context)
    assert result.footer.strip() == footer
    assert result.text.count("|needle") == (50 if footer else matching)


def _content(rng):
    text = rng.choice(["\n", "\r\n"]).join(" ".join(rng.choices(WORDS, k=rng.randint(0, 3))) for _ in range(3))
    data = text.encode(rng.choice(["utf-8"] * 5 + ["utf-8-sig", "utf-16", "latin-1", "gb18030"]), "replace")
    return data + rng.choice([b""] * 12 + [b"\0", b"\0\1" * 9, b"\n" * 140_000 + b"\0" * 600])


def _name(rng):
    folders = rng.choices(["src", "lib", ".hid", "build", "[id]", "a b"], k=rng.randint(0, 2))
    return "/".join([*folders, rng.choice("abcdé") + rng.choice([".py", ".js", ".log", ".env", ".test.longer"])])


def _change(rng, box):
    paths = sorted(path for path in box.root.rglob("*") if ".git" not in path.parts)
    victim, kind = rng.choice(paths), rng.choice(["write"] * 4 + ["remove", "move", "link", "rules", "track"])
    with contextlib.suppress(OSError):
        if kind == "write":
            box.write(_name(rng), _content(rng))
        elif kind == "remove":
            shutil.rmtree(victim) if victim.is_dir() else victim.unlink()
        elif kind == "move":
            victim.rename(box.root / (rng.choice(["src", "lib", "build"]) if victim.is_dir() else _name(rng)))
        elif kind == "track":
            command = rng.choice([["add", "-f"], ["add", "-f"], ["rm", "-rf", "--cached"]])
            with contextlib.suppress(subprocess.CalledProcessError):
                git(box.root, "--literal-pathspecs", *command, "--", victim)
        elif kind == "link":
            (box.root / _name(rng)).symlink_to(victim)
        else:
            rules = rng.sample(["*.log", "build/", "/src/lib", "!a.log", "b.*", "lib/*"], 2)
            box.write(rng.choice(["", "src/"]) + rng.choice([".gitignore", ".ignore"]), "\n".join(rules))


def _regex(rng, depth=2):
    parts = []
    for _ in range(rng.randint(1, 3 if depth == 2 else 1)):
        part = f"({_regex(rng, depth - 1)}|{_regex(rng, depth - 1)})" if depth and rng.random() < 0.25 else ""
        parts.append((part or rng.choice(ATOMS)) + rng.choice([""] * 6 + ["?", "*", "+", "{0,2}", "{1}"]))
    return rng.choice([""] * 8 + ["(?i)", "(?x)"]) + "".join(parts)


def _query(rng):
    globs = ["*.py", "*.{js,log}", "src/**", "**/lib/*", "!*.py", "[ab].*", "*.test.longer", "a.py", "build/*", "*/*"]
    globs += ["**/lib", "*.py,*.js"]
    common = {"path": rng.choice(["", "", "", "src", "build", "lib/src"])}
    if rng.random() < 0.25:
        return "glob", common | {"pattern": rng.choice(globs), "head_limit": rng.choice([0, 3])}
    literal = rng.random() < 0.2
    return "grep", common | {
        "pattern": rng.choice(WORDS) if literal else _regex(rng),
        "literal": literal,
        "include": rng.choice(["", "", rng.choice(globs)]),
        "ignore_case": rng.random() < 0.3,
        "multiline": rng.random() < 0.2,
        "output_mode": rng.choice(["files_with_matches", "content", "count"]),
        "head_limit": rng.choice([0, 0, 2]),
        "offset": rng.choice([0, 0, 1]),
    }


def _answer(box, tool, arguments):
    try:
        return box.text(tool, **arguments)
    except OcbbError as error:
        return f"refused: {error}"


def test_random_queries_and_changes_get_the_answer_of_a_full_scan(indexed):
    rng = random.Random(os.environ["OCBB_WATCH"] + os.environ.get("SEED", ""))
    plain = Box(indexed.root)
    indexed.fill({_name(rng): _content(rng) for _ in range(60)})
    for _ in range(300):
        for _ in range(rng.choice([0, 1, 1, 3])):
            _change(rng, indexed)
        tool, arguments = _query(rng)
        assert _answer(indexed, tool, arguments) == _answer(plain, tool, arguments), arguments
    assert indexed.answered > 120


def test_a_rule_about_a_link_withholds_what_the_link_leads_to_now(repo, tmp_path_factory):
    """The link is outside the tree, so that the index sees no change, and could keep its last verdicts."""
    repo.fill({"a/x": "needle", "b/x": "needle"})
    root, link = str(repo.root), tmp_path_factory.mktemp("outside") / "private"
    rules = [
        {"permission": "*", "pattern": "*", "action": "allow"},
        {"permission": "read", "pattern": f"{os.path.relpath(link, root)}/*", "action": "deny"},
    ]
    with IndexedBox(repo.root) as box:
        for target, shown in (("a", "b/x"), ("b", "a/x")):
            link.unlink(missing_ok=True)
            link.symlink_to(repo.root / target)
            box.access = HostAccess(HOSTS["v1"](root, root), lambda ask, _: rules if ask == "rules" else None)
            result = box.call("grep", pattern="needle")
            assert result.full_text == f"{shown}\nWarning: not searched: {target}/x (protected)"
        assert box.answered == 2
