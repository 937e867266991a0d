import pytest

from tests.support.tools import anchors


def replace(box, pattern, rewrite, **arguments):
    return box.text("ast_grep_replace", **{"lang": "python", "pattern": pattern, "rewrite": rewrite} | arguments)


def test_the_dry_run_is_the_default_and_shows_the_result(box):
    box.write("a.py", "x = dbl(a + b)\n")
    preview = replace(box, "dbl($A)", "$A * 2")
    assert "-x = dbl(a + b)\n+x = (a + b) * 2\n" in preview
    assert preview.startswith("Dry run, nothing written")
    assert box.bytes("a.py") == b"x = dbl(a + b)\n"
    assert anchors(replace(box, "dbl($A)", "($A) * 2", dryRun=False)) == box.read("a.py")


@pytest.mark.parametrize(
    ("before", "pattern", "rewrite", "after"),
    [
        (b"a\nf(1)\nb\n", "f($A)", "", b"a\n\nb\n"),
        (b"a\nf(1)", "f($A)", "", b"a\n"),
        (b"x = -a\n", "-$A", "-(-$A)", b"x = -(-a)\n"),
        (b"f(1); f(2)\nf(3)", "f($A)", "g($A)", b"g(1); g(2)\ng(3)"),
        (b"f(1,\n  2); f(3)\n", "f($$$A)", "g()", b"g(); g()\n"),
        (b"\xef\xbb\xbff('\xc3\xa9')\nx\r\n", "f($A)", "g($A)", b"\xef\xbb\xbfg('\xc3\xa9')\nx\r\n"),
        (b"if a:\r\n    f(1)\r\n", "f($A)", "g($A)\nh($A)", b"if a:\r\n    g(1)\r\n    h(1)\r\n"),
        (b"f([\r\n  1,\r\n])\r\n", "f($A)", "g($A)", b"g([\r\n  1,\r\n])\r\n"),
    ],
)
def test_bytes(box, before, pattern, rewrite, after):
    box.write("a.py", before)
    assert anchors(replace(box, pattern, rewrite, dryRun=False)).items() <= box.read("a.py").items()
    assert box.bytes("a.py") == after


def test_nested_matches_are_counted_truly(box):
    box.write("a.py", "f(f(f(1)))\n")
    reply = replace(box, "f($A)", "g($A)", dryRun=False)
    assert reply.startswith("Made 3 replacements in 1 file.")
    assert box.bytes("a.py") == b"g(g(g(1)))\n"


@pytest.mark.parametrize(
    ("pattern", "rewrite", "cause"),
    [
        ("f($A)", "g($B)", "uses $B"),
        ("f($$$A)", "g($A)", "uses $A"),
        ("f($_)", "g($_)", "uses $_"),
        ("f($A)", "g($A_2)", "uses $A_2"),
        ("f($$$)", "g($$$)", "Name it"),
        ("def f($$$A):", "def g($$$A):", "needs a body"),
    ],
)
def test_a_rewrite_that_would_lose_code_is_refused(box, pattern, rewrite, cause):
    assert cause in box.refused("ast_grep_replace", pattern=pattern, rewrite=rewrite, lang="python", dryRun=False)


def test_matches_that_are_left_alone_are_listed_with_the_reason(box):
    box.write("a.py", "f(a,  # why\n  '#b')\nf(c, d)\n")
    reply = replace(box, "f($A, $B)", "g($B, $A)", dryRun=False)
    assert reply.startswith("Made 1 replacement in 1 file; 1 match left alone.")
    assert "no place for `# why`, which the pattern does not capture: a.py:1" in reply
    assert box.bytes("a.py") == b"f(a,  # why\n  '#b')\ng(d, c)\n"


def test_a_call_that_can_rewrite_none_of_its_matches_is_refused(box):
    box.write("a.py", "f(1)\n" * 30)
    message = box.refused("ast_grep_replace", pattern="f($A)", rewrite="g($A", lang="py", dryRun=False)
    assert "nothing was written" in message
    assert "would not parse: a.py:1, a.py:2" in message
    assert message.endswith("a.py:20 and 10 more")
    assert box.bytes("a.py") == b"f(1)\n" * 30


def test_thousands_of_matches(tree):
    tree.fill({f"{n}.py": "isinstance(x, int)\n" * 30 for n in range(150)})
    reply = replace(tree, "isinstance($A, $B)", "is_a($A, $B)", dryRun=False)
    assert reply.startswith("Made 4500 replacements in 150 files.")
    assert len(reply) < 20_000
    assert "repeat" not in reply
    assert {tree.bytes(f"{n}.py") for n in range(150)} == {b"is_a(x, int)\n" * 30}


def test_an_apply_is_bound_to_the_dry_run(box):
    arguments = {"pattern": "f($A)", "rewrite": "g($A)", "lang": "python"}
    box.write("a.py", "f(1)\n")
    box.call("ast_grep_replace", **arguments)
    box.write("b.py", "f(2)\n")
    message = box.refused("ast_grep_replace", dryRun=False, **arguments)
    assert "changed since the dry run" in message
    assert "+g(2)" in message
    box.write("a.py", "# a change elsewhere\nf(1)\n")
    box.call("ast_grep_replace", dryRun=False, **arguments)
    assert (box.bytes("a.py"), box.bytes("b.py")) == (b"# a change elsewhere\ng(1)\n", b"g(2)\n")


def test_a_match_that_appears_while_the_question_is_open_is_refused(box):
    box.write("a.py", "f(1)\n")
    box.access.edit = lambda _changes: box.write("a.py", "f(1)\nf(2)\n")
    assert "changed" in box.refused("ast_grep_replace", pattern="f($A)", rewrite="g($A)", lang="py", dryRun=False)
    assert box.bytes("a.py") == b"f(1)\nf(2)\n"


def test_one_read_only_file_stops_all(box):
    box.fill({f"{n}.py": "f(1)\n" for n in range(10)})
    (box.root / "7.py").chmod(0o444)
    before = box.snapshot()
    assert "7.py is read-only" in box.refused("ast_grep_replace", pattern="f($A)", rewrite="", lang="py", dryRun=False)
    assert box.snapshot() == before


def test_paths_are_the_workspaces_not_the_processs(box, tmp_path, monkeypatch):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/a.py").write_text("f(1)\n")
    monkeypatch.chdir(tmp_path)
    box.write("src/a.py", "f(1)\nh(2)\n")
    at = box.read("src/a.py")
    replace(box, "f($A)", "g($A)\ng($A)", paths=["src"], dryRun=False)
    box.edit("src/a.py", {"pos": at[2], "lines": "h(3)"})
    assert (box.bytes("src/a.py"), (tmp_path / "src/a.py").read_text()) == (b"g(1)\ng(1)\nh(3)\n", "f(1)\n")
