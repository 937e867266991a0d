import os
import re

import pytest

from tests.support import unprivileged
from tests.support.tools import anchors


def content(box, pattern, **arguments):
    """The reply, without the IDs."""
    return re.sub(r"#[a-z]{4}\|", "|", box.text("grep", pattern=pattern, output_mode="content", **arguments))


def test_the_three_modes(tree):
    tree.fill({"b/x.txt": "hit\n  hit hit\n", "a.txt": "miss\nhit\n", "c.txt": "miss\n"})
    assert tree.text("grep", pattern="hit") == "a.txt\nb/x.txt"
    assert content(tree, "hit") == "a.txt\n2|hit\nb/x.txt\n1|hit\n2|  hit hit"
    count = tree.text("grep", pattern="hit", output_mode="count")
    assert count == "a.txt: 1\nb/x.txt: 2\nTotal: 3 matching lines in 2 files"
    assert anchors(tree.text("grep", pattern="hit", path="b", output_mode="content")) == tree.read("b/x.txt")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_files_as_people_save_them_match_alike(tree, encoding, ending):
    tree.write("a", "café;\na\u2028b foo;\nbar".replace("\n", ending).encode(encoding))
    assert content(tree, "^café;$") == "a\n1|café;"
    assert content(tree, "foo;$") == "a\n2|a\u2028b foo;"
    assert content(tree, r"foo;\nbar", multiline=True) == "a\n2|a\u2028b foo;\n3|bar"
    assert content(tree, "foo;\nbar", multiline=True, literal=True) == "a\n2|a\u2028b foo;\n3|bar"
    assert tree.call("grep", pattern=r"\r$").found == (ending == "\r\n")


def test_options(tree):
    tree.write("a", "one\n--Two\nthree\nfour\nfive\nsix\na.c(\nabc(\n")
    assert content(tree, "--Two") == "a\n2|--Two"
    assert content(tree, "TWO", ignore_case=True) == "a\n2|--Two"
    assert content(tree, "a.c(", literal=True) == "a\n7|a.c("
    assert content(tree, "one|six", context=1) == "a\n1|one\n2|--Two\n--\n5|five\n6|six\n7|a.c("


@pytest.mark.parametrize("mode", ["files_with_matches", "content", "count"])
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"pattern": "nowhere("}, "unclosed group"),
        ({"pattern": "nowhere[z-a]"}, "invalid character class range"),
        ({"pattern": "(os error 2) ("}, "unclosed group"),
        ({"pattern": "a(?=b"}, "missing closing parenthesis"),
        ({"pattern": r"nowhere\nb"}, "Set multiline"),
        ({"pattern": ""}, "empty"),
        ({"pattern": "a\0"}, "NUL"),
        ({"pattern": "a", "path": "missing"}, "missing does not exist"),
        ({"pattern": "a", "head_limit": -1}, "head_limit"),
    ],
)
def test_a_search_that_failed_is_an_error(tree, mode, arguments, cause):
    tree.write("a", "ab\n")
    message = tree.refused("grep", output_mode=mode, **arguments)
    assert cause in message
    assert "--" not in message


def test_a_ripgrep_that_dies_is_an_error(box, tmp_path, monkeypatch):
    dying = tmp_path / "rg"
    dying.write_text('#!/bin/sh\n[ "$1" = --version ] && echo ripgrep 15.0.0 && exit\nkill -9 $$\n')
    dying.chmod(0o755)
    monkeypatch.setenv("OCBB_RG", str(dying))
    assert "ripgrep failed" in box.refused("grep", pattern="a")


def test_the_users_ripgrep_config_has_no_say(box, monkeypatch):
    box.write("a", "hit\n")
    monkeypatch.setenv("RIPGREP_CONFIG_PATH", str(box.write("config", "--invert-match\n")))
    assert box.names("grep", pattern="hit") == ["a"]


def test_hidden_files_are_searched_and_git_is_not(tree):
    tree.fill({".github/ci.yml": "needle\n", ".git/note": "needle\n"})
    assert tree.names("grep", pattern="needle") == [".github/ci.yml"]
    assert tree.names("grep", pattern="needle", no_ignore=True) == [".github/ci.yml"]


def test_ignore_rules_hold_for_wildcards_and_not_for_named_paths(tree):
    tree.fill({".gitignore": "build/\n*.log\n", "build/a.js": "needle\n", "a.log": "needle\n", "a.js": "needle\n"})
    for include in ("", "*", "*.{js,log}", "**/*"):
        assert tree.names("grep", pattern="needle", include=include) == ["a.js"]
    assert tree.names("grep", pattern="needle", no_ignore=True) == ["a.js", "a.log", "build/a.js"]
    assert tree.names("grep", pattern="needle", path="build") == ["build/a.js"]
    assert tree.names("grep", pattern="needle", include="build/*.js") == ["build/a.js"]
    assert tree.names("grep", pattern="needle", path="a.log") == ["a.log"]
    assert tree.text("grep", pattern="absent") == "No matches."
    assert "No file matches include" in tree.text("grep", pattern="needle", include="*.log")


def test_gitignore_holds_before_git_init_and_never_from_above_a_repository(box, tmp_path):
    box.fill({".gitignore": "b\n", "a": "needle\n", "b": "needle\n"})
    assert box.names("grep", pattern="needle") == ["a"]
    box.write(".git/HEAD")
    (tmp_path / ".gitignore").write_text("*\n")
    assert box.names("grep", pattern="needle") == ["a"]


def test_include_is_relative_to_the_workspace_or_the_path(tree, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tree.fill({"src/a.ts": "x\n", "src/deep/b.ts": "x\n", "lib/src/c.ts": "x\n", "src/d.js": "x\n"})
    assert tree.names("grep", pattern="x", include="src/*.ts") == ["src/a.ts"]
    assert tree.names("grep", pattern="x", include="src/*.ts", path="src") == ["src/a.ts"]
    assert tree.names("grep", pattern="x", include="deep/*", path="src") == ["src/deep/b.ts"]
    assert tree.names("grep", pattern="x", include="!*.ts") == ["src/d.js"]
    assert tree.names("grep", pattern="x", include="!src") == []
    assert tree.names("grep", pattern="x", path=["lib", "src/d.js"]) == ["lib/src/c.ts", "src/d.js"]


def test_odd_names_stay_one_file_and_can_be_edited(tree):
    names = ["-", "-rf", "log:12:30.txt", "two\nlines", os.fsdecode(b"z\xff")]
    tree.fill(dict.fromkeys(names, "needle\n"))
    files = tree.call("grep", pattern="needle", output_mode="content").data["files"]
    assert [file["path"] for file in files] == ["-", "-rf", "log:12:30.txt", r'"two\nlines"', r'"z\udcff"']
    for file in files:
        tree.edit(file["path"], {"pos": file["lines"][0]["anchor"], "lines": "found"})
    assert {tree.bytes(name) for name in names} == {b"found\n"}


def test_deep_large_and_latin1_files_are_searched(tree):
    deep = "d/" * 30 + "a"
    tree.fill({deep: "needle\n", "large": b"x" * 99 * 120_000 + b"\nneedle\n", "latin": b"needle \xe9\n"})
    latin = "latin\n[not UTF-8; read as windows-1252, a guess]\n1|needle é"
    assert content(tree, "needle") == f"{deep}\n1|needle\nlarge\n2|needle\n{latin}"


def test_binary_files_are_searched_only_when_named(tree):
    tree.fill({"early": b"\0\1\2needle\n", "late": b"needle\n" + b"text\n" * 50_000 + b"\0" * 999})
    for multiline in (False, True):
        assert not tree.call("grep", pattern=r"needle\s*", multiline=multiline).found
    assert "matches on lines 1, not shown: early is a binary file" in content(tree, "needle", path="early")


def test_totals_are_true_and_pages_cover_everything_once(tree):
    tree.fill({"many": "hit\n" * 1200, **{f"f{n:02}": "hit\n" * 3 for n in range(20)}})
    assert content(tree, "hit").endswith("[1-50 of 1260 matching lines in 21 files; continue with offset=50]")
    assert tree.text("grep", pattern="hit", output_mode="count", head_limit=2) == (
        "f00: 3\nf01: 3\n[1-2 of 21 files; continue with offset=2]\nTotal: 1260 matching lines in 21 files"
    )
    seen, offset = [], 0
    while offset is not None:
        data = tree.call("grep", pattern="hit", output_mode="content", offset=offset, head_limit=170).data
        seen += [(file["path"], row["line"]) for file in data["files"] for row in file["lines"]]
        offset = data["next_offset"]
    assert seen == sorted(set(seen))
    assert len(seen) == 1260
    assert "past the end" in tree.refused("grep", pattern="hit", offset=21)
    assert len({tree.text("grep", pattern="hit", head_limit=5) for _ in range(10)}) == 1


@pytest.mark.parametrize("context", [0, 500])
def test_output_is_bounded_whatever_is_asked(tree, context):
    tree.write("a", ("hit " + "é" * 200 + "\n") * 3000)
    result = tree.call("grep", pattern="hit", output_mode="content", head_limit=10**6, context=context)
    assert len(result.text.encode()) < 50_000
    assert f"continue with offset={result.data['next_offset']}]" in result.text


def test_a_long_line_shows_a_window_around_the_match(tree):
    tree.write("a", "é" * 5000 + " needle " + "b" * 5000 + "\n")
    assert re.fullmatch(r"a\n1\|\[…\d+ chars\]é+ needle b+\[…\d+ chars\]", content(tree, "needle"))


def test_secrets_stay_out_and_leave_no_sign(tree):
    tree.fill({".env": "KEY=abc\n", "a/.env.local": "KEY=abc\n", "prod.env": "KEY=abc\n", ".env.example": "KEY=\n"})
    assert tree.names("grep", pattern="KEY", no_ignore=True) == tree.names("grep", pattern="KEY") == [".env.example"]
    assert tree.text("grep", pattern="KEY=abc") == tree.text("grep", pattern="KEY=xyz")
    assert "secrets" in tree.refused("grep", pattern="KEY", path=".env")
    assert not tree.call("grep", pattern="abc", include="*.env").found


def test_what_cannot_be_read_costs_a_warning(box):
    box.fill({"a": "needle\n", "closed/b": "needle\n", "shut": "needle\n"})
    (box.root / "closed").chmod(0)
    (box.root / "shut").chmod(0)
    done = unprivileged.cli(box, "tool", "grep", "needle")
    assert (done.returncode, done.stdout) == (0, "a\n")
    assert re.findall(r"not searched: (\w+): Permission denied", done.stderr) == ["closed", "shut"]
    assert unprivileged.cli(box, "tool", "grep", "needle", "shut").returncode == 2
    done = unprivileged.cli(box, "tool", "glob", "a")
    assert (done.stdout, "closed" in done.stderr) == ("a\n", True)
    (box.root / "closed").chmod(0o700)
