"""Which files a search covers, and what it says of the others."""

import os
import random
import time
import unicodedata

import pytest

from ocbb import watch
from ocbb.search.inspection import Inspector
from ocbb.watch import status
from tests.support.indexed import IndexedBox
from tests.support.tools import Box, git


def notes(box, tool="grep", **arguments):
    return [warning.removeprefix("not searched: ") for warning in box.call(tool, **arguments).warnings]


def test_committed_files_are_searched_although_git_ignores_their_names(tree):
    names = ["lib/deep/kept.py", "lib/deep/stray.py", "kept.log", "vendor/kept.py"]
    tree.fill({".gitignore": "lib/\n*.log\n", ".ignore": "vendor/\n", **dict.fromkeys(names, "needle\n")})
    assert tree.names("grep", pattern="needle") == []
    git(tree.root, "add", "-f", "lib/deep/kept.py", "kept.log", "vendor")
    assert tree.names("grep", pattern="needle") == ["kept.log", "lib/deep/kept.py"]
    assert tree.names("glob", pattern="*.py") == ["lib/deep/kept.py"]
    assert notes(tree, pattern="needle") == ["lib/deep/stray.py, vendor/ (ignored; set no_ignore or name the path)"]
    assert tree.names("grep", pattern="needle", path="lib") == ["lib/deep/kept.py", "lib/deep/stray.py"]
    tree.write("lib/deep/kept.py", "other\n")
    assert tree.names("grep", pattern="other") == ["lib/deep/kept.py"]


def test_a_repository_inside_the_workspace_has_its_own_committed_files(tree):
    tree.fill({"inner/.gitignore": "*.json\n", "inner/a.json": "needle\n"})
    git(tree.root / "inner", "init", "-q")
    git(tree.root / "inner", "add", "-f", ".")
    assert tree.names("grep", pattern="needle") == ["inner/a.json"]


def test_ignored_files_are_named_only_if_they_could_hold_hits(tree):
    tree.fill({".gitignore": "build/\ndeps/\n__pycache__/\n", "a.py": "needle other\n", "build/b.py": "needle\n"})
    tree.write("__pycache__/a.pyc", "needle other")
    assert notes(tree, pattern="needle") == ["build/ (ignored; set no_ignore or name the path)"]
    assert tree.text("grep", pattern="other") == "a.py"
    assert notes(tree, pattern="needle", include="*.js") == notes(tree, pattern="needle", include="!build") == []
    tree.fill({f"deps/{number}.py": "" for number in range(100)})
    assert notes(tree, pattern="other") == ["deps/ (ignored; set no_ignore or name the path)"]
    assert notes(tree, "glob", pattern="./*.py") == []


def test_installed_packages_cost_a_search_with_hits_no_note_unless_a_hit_was_seen(tree):
    tree.fill({".gitignore": "node_modules/\nenv/\n.venv/\ndist/\n", "a.js": "needle other", "dist/a.js": "other"})
    tree.fill({f"{parent}/{number}.js": "hay" for parent in ("node_modules", "env") for number in range(100)})
    tree.write("env/pyvenv.cfg")
    tree.fill({f".venv/{number}": "" for number in range(64)})
    assert tree.text("grep", pattern="needle") == "a.js"
    assert notes(tree, "glob", pattern=".gitignore") == []
    assert notes(tree, pattern="other") == ["dist/ (ignored; set no_ignore or name the path)"]
    assert "env/, node_modules/ (ignored" in tree.text("grep", pattern="hay")


def test_many_small_ignored_files_are_checked_and_their_changes_seen(tree):
    tree.fill({".gitignore": "*.tmp\n", **{f"{number}.tmp": "hay\n" for number in range(200)}})
    for text in ("hay", "needle", "hay"):
        tree.write("99.tmp", text)
        assert ("99.tmp (ignored" in tree.text("grep", pattern="needle")) == (text == "needle")


@pytest.fixture
def settled(repo, monkeypatch):
    """An indexed tree whose inspections are kept at once, and a list of those that it makes."""
    monkeypatch.setattr(status, "CLOCK_STEP", 0)
    made, inspect = [], Inspector.inspect
    monkeypatch.setattr(Inspector, "inspect", lambda self, enough: made.append(self) or inspect(self, enough))
    with IndexedBox(repo.root) as indexed:
        yield indexed, made


def test_ignored_directories_are_looked_into_once_for_many_searches(settled):
    tree, made = settled
    tree.fill({".gitignore": "build/\nnode_modules/\n", "a.js": "alpha beta gamma", "build/deep/b.js": "beta"})
    tree.fill({"node_modules/a.js": "gamma", **{f"node_modules/large/{number}.js": "" for number in range(100)}})
    tree.call("grep", pattern="alpha")
    made.clear()
    named = [[note.split()[0] for note in notes(tree, pattern=word)] for word in ("alpha", "beta", "gamma")]
    assert named == [[], ["build/"], ["node_modules/"]]
    assert len(made) <= (0 if watch.has_events() else 3)


def _relink(path, target):
    path.unlink()
    path.symlink_to(target)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda root: (root / "build/new.py").write_text("needle"), "src/dangling.py"),
        (lambda root: (root.parent / "absent").mkdir(), "src/outside/"),
        (lambda root: _relink(root / "build/current", "second"), "src/chain/"),
        (lambda root: (root.parent / "twin").write_text("needle"), "src/linked.log"),
        (lambda root: (root / "src/dist/large").rename(root / "src/dist/small"), None),
        (lambda root: [path.unlink() for path in root.glob("src/dist/large/*.js")], "src/dist/"),
    ],
    ids=["a target appears", "outside", "a link in between", "a hard link", "still large", "no longer large"],
)
def test_changes_that_send_no_event_reach_the_notes(settled, change, expected):
    tree, _ = settled
    tree.fill({".gitignore": "build/\ndist/\n*.log\n", "src/a.py": "needle", "src/linked.log": "hay"})
    tree.fill({"build/first/a.py": "hay", "build/second/a.py": "needle", "src/dist/large/kept.txt": "needle"})
    tree.fill({f"src/dist/large/{number}.js": "" for number in range(99)})
    links = {"src/dangling.py": "../build/new.py", "src/outside": "../../absent", "src/chain": "../build/current"}
    for name, target in {**links, "build/current": "first"}.items():
        (tree.root / name).symlink_to(target)
    (tree.root.parent / "twin").hardlink_to(tree.root / "src/linked.log")
    time.sleep(0.02)  # so that the clock of file times moves on
    assert notes(tree, pattern="needle", path="src") == notes(tree, pattern="needle", path="src") == []
    change(tree.root)
    found = notes(tree, pattern="needle", path="src")
    assert [note.split()[0] for note in found] == ([expected] if expected else [])
    assert found == notes(Box(tree.root), pattern="needle", path="src")


def test_a_link_whose_target_has_gone_is_no_longer_named(settled):
    tree, _ = settled
    (target := tree.root.parent / "outside.py").write_text("needle")
    (tree.root / "a.py").symlink_to(target)
    assert notes(tree, pattern="needle") == ["a.py (links; name the path)"]
    target.unlink()
    assert notes(tree, pattern="needle") == []


def test_a_kept_look_at_ignored_files_gives_the_notes_of_a_fresh_one(settled):
    tree, _ = settled
    rng = random.Random(os.environ.get("SEED", "ignored"))
    tree.fill({".gitignore": "build/\ndist/\n*.log\n", "a.py": "alpha"})
    folders, seen = ["", "build/", "build/deep/", "dist/", "src/dist/"], set()
    for _ in range(40):
        time.sleep(0.02)  # so that the clock of file times moves on
        path = tree.root / (rng.choice(folders) + rng.choice(["a.log", "b.log", ".env"]))
        if path.exists() and rng.random() < 0.3:
            path.unlink()
        else:
            tree.write(str(path.relative_to(tree.root)), rng.choice(["alpha", "gamma", "other"]))
        for tool, pattern in (("grep", "alpha"), ("grep", "gamma"), ("glob", "b.*")):
            found = notes(tree, tool, pattern=pattern)
            assert found == notes(Box(tree.root), tool, pattern=pattern)
            seen.add(tuple(found))
    assert len(seen) > 10


@pytest.mark.parametrize("rules", ["", ".env\nlocal/\n"])
def test_protected_files_are_named_whatever_they_hold(tree, rules):
    tree.fill({".gitignore": rules, ".env": "KEY=abcd\n", "local/.env": "KEY=abcd\n", "a.py": "KEY=abcd KEY=wxyz\n"})
    (tree.root / "alias").symlink_to(".env")
    reply = tree.text("grep", pattern="KEY=abcd")
    assert reply == tree.text("grep", pattern="KEY=wxyz")
    assert all(word in reply for word in (".env", "(protected)", "local/", "alias"))
    assert tree.text("grep", pattern="KEY", include="*.py") == "a.py"


def test_a_stray_nul_is_text_and_binary_files_are_named_when_they_match(tree):
    tree.fill({"key.ts": "const a = '\0';\nneedle();\n", "a.db": b"\0\1\2\3needle\0", "b.db": b"\0\1\2\3hay\0"})
    tree.write("a.png", b"\0\1\2\3needle\0")
    assert tree.names("grep", pattern="needle") == tree.names("grep", pattern="a = '.';") == ["key.ts"]
    assert notes(tree, pattern="needle") == ["a.db (binary, but the bytes match)"]
    assert notes(tree, pattern="const") == notes(tree, pattern=r"\w+") == []
    tree.edit("key.ts", {"pos": tree.read("key.ts")[1], "lines": "let a = '\0';"})
    assert tree.bytes("key.ts") == b"let a = '\0';\nneedle();\n"
    tree.fill(dict.fromkeys(["big.db", "big.mp4"], b"\0" * (9 << 20)))
    assert notes(tree, pattern="const") == ["big.db (large and binary; name the path)"]


def test_links_are_listed_and_named_where_they_lead_to_more(tree, tmp_path):
    tree.fill({"available/a.conf": "needle\n", "enabled/b.conf": ""})
    (tree.root / "enabled/a.conf").symlink_to("../available/a.conf")
    (tree.root / "current").symlink_to("available")
    assert tree.text("grep", pattern="needle") == "available/a.conf"
    assert notes(tree, pattern="needle", path="enabled") == ["enabled/a.conf (links; name the path)"]
    assert tree.names("glob", pattern="enabled/*.conf") == ["enabled/a.conf", "enabled/b.conf"]
    (tmp_path / "elsewhere").mkdir()
    (tree.root / "shared").symlink_to(tmp_path / "elsewhere")
    assert notes(tree, pattern="needle") == ["shared/ (links; name the path)"]


def test_rewrites_get_the_same_notes_and_a_missing_path_costs_a_warning(tree):
    tree.fill({".gitignore": "gen/\n", "src/a.js": "ping(1);\n", "src/gen/b.js": "ping(2);\n"})
    structural = {"pattern": "ping($A)", "lang": "js", "paths": ["src", "gone"]}
    for reply in (
        tree.text("grep", pattern="ping", path=["src", "gone"]),
        tree.text("ast_grep_search", **structural),
        tree.text("ast_grep_replace", rewrite="pong($A)", dryRun=False, **structural),
    ):
        assert all(words in reply for words in ("src/a.js", "gone does not exist", "src/gen/ (ignored"))
    assert "lost does not exist" in tree.refused("grep", pattern="ping", path=["gone", "lost"])


@pytest.mark.parametrize("dotfiles_in_git", [False, True])
def test_rules_in_the_home_directory_do_not_hide_a_workspace(box, monkeypatch, dotfiles_in_git):
    home = box.root.parent
    monkeypatch.setenv("HOME", str(home))
    (home / ".gitignore").write_text("*\n")
    (home / ".gitconfig").write_text("[core]\nexcludesFile = ~/.gitignore\n")
    if dotfiles_in_git:
        git(home, "init", "-q")
    box.fill({".gitignore": "out/\n", "src/a": "needle\n", "src/out/b": "needle\n"})
    assert box.names("grep", pattern="needle") == box.names("grep", pattern="needle", path="src") == ["src/a"]
    assert box.names("grep", pattern="needle", path="src/out") == ["src/out/b"]


@pytest.mark.parametrize(
    "include",
    ["*.ts,*.tsx", "*.ts, *.tsx", "*.ts *.tsx", "*.ts;*.tsx", "*.ts|*.tsx", "*.{ts, tsx}", "a.ts,b.tsx", "!*.md,!*.c"],
)
def test_lists_of_globs(tree, include):
    tree.fill(dict.fromkeys(["a.ts", "b.tsx", "c.md", "d.c"], "needle\n"))
    assert tree.names("grep", pattern="needle", include=include) == ["a.ts", "b.tsx"]


def test_names_with_spaces_and_commas_are_not_lists(tree):
    tree.fill(dict.fromkeys(["my notes.txt", "notes.txt", "a,b", "a/x", "c/y"], "needle\n"))
    assert tree.names("glob", pattern="my notes*") == ["my notes.txt"]
    assert tree.names("grep", pattern="needle", path="a,b") == ["a,b"]
    assert tree.names("grep", pattern="needle", path="a,c") == ["a/x", "c/y"]


def test_glob_lists_the_directories_that_a_pattern_names(tree):
    tree.fill({"packages/api/x.ts": "", "packages/README": ""})
    (tree.root / "packages/empty").mkdir()
    assert tree.names("glob", pattern="packages/*") == ["packages/api/", "packages/empty/", "packages/README"]
    assert tree.names("glob", pattern="**/api") == tree.names("glob", pattern="ap*") == ["packages/api/"]


def test_paths_as_people_type_them(tree, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tree.root.parent))
    stored = unicodedata.normalize("NFD", "menú/9\u202fAM.txt")
    tree.fill({stored: "needle\n", "@types/a": "needle\n", "types/a": "needle\n", "src/a": "needle\n"})
    for typed in ("menú/9 AM.txt", "@menú/9 AM.txt", f"$HOME/{tree.root.name}/menú/9 AM.txt"):
        assert "needle" in tree.text("read", filePath=typed)
        assert tree.names("grep", pattern="needle", path=typed) == [stored]
    for pattern in ("menú/*", "*9 AM*", f"~/{tree.root.name}/**/*.txt"):
        assert tree.names("glob", pattern=pattern) == [stored]
    assert tree.names("glob", pattern="@src/*") == ["src/a"]
    assert tree.names("glob", pattern="@types/*") == tree.names("grep", pattern="needle", path="@types") == ["@types/a"]


@pytest.mark.parametrize(("pattern", "line"), [("^save(?!All)", 1), ("(?<=auto)save", 3), (r"\b(\w+) \1\b", 4)])
def test_look_around_and_backreferences(tree, pattern, line):
    tree.write("a", "save(1)\r\nsaveAll(2)\r\nautosave(3)\r\nthe the end\r\n")
    (file,) = tree.call("grep", pattern=pattern, output_mode="content").data["files"]
    assert [row["line"] for row in file["lines"]] == [line]


def test_one_bad_byte_does_not_turn_a_utf8_file_into_mojibake(tree):
    tree.write("a", "café, 日本語\n".encode() + b"bad \xff\n")
    for reply in (tree.text("read", filePath="a"), tree.text("grep", pattern="caf.*語", output_mode="content")):
        assert "|café, 日本語" in reply
        assert "UTF-8 with invalid bytes" in reply
    tree.edit("a", {"pos": tree.read("a")[1], "lines": "tea"})
    assert tree.bytes("a") == b"tea\nbad \xff\n"
