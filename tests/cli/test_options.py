"""Options that are repeated, or that read standard input."""

import pytest

COLOURS = b"red\ngreen\nblue\n"


def edit(box, words, **options):
    box.write("a", COLOURS)
    for line, anchor in box.read("a").items():
        words = words.replace(f"@{line}", anchor)
    return box.cli("tool", "hashline_edit", "a", *words.split(), **options)


@pytest.mark.parametrize(
    ("words", "after"),
    [
        ("--pos @1 --lines x --pos @3 --lines y --lines z", b"x\ngreen\ny\nz\n"),
        ("--pos @1 --end @2 --remove --op append --pos @3 --lines y", b"blue\ny\n"),
        ("--pos @1 --remove --pos @3 --remove", b"green\n"),
        ("--op prepend --lines x --op append --lines y", b"x\nred\ngreen\nblue\ny\n"),
        ("--lines x --lines y --op append --pos @1", b"red\nx\ny\ngreen\nblue\n"),
    ],
)
def test_each_edit_keeps_its_own_options(box, words, after):
    assert edit(box, words).stderr == ""
    assert box.bytes("a") == after


@pytest.mark.parametrize(
    "words",
    [
        "--pos @1 --pos @3 --lines x",
        "--lines x --pos @1 --lines y --pos @3",
        "--pos @1 --lines x --op append --lines y",
        "--pos @1 --lines x --pos @3 --lines y --op append",
    ],
)
def test_options_that_could_belong_to_either_edit_are_refused(box, words):
    assert "which options belong to which edit" in edit(box, words).stderr
    assert box.bytes("a") == COLOURS


def test_a_dash_reads_the_lines_from_standard_input(box):
    assert "--remove" in edit(box, "--pos @2 --lines -", input="").stderr
    assert edit(box, "--pos @2 --lines -", input="\ufeff-\r\n  é\r\n").returncode == 0
    assert box.bytes("a") == "red\n-\n  é\nblue\n".encode()


@pytest.mark.parametrize(
    ("words", "option"),
    [
        ("tool ast_grep_search -p a -p b -l py", "--pattern"),
        ("tool ast_grep_replace a b -l py --dry-run --apply", "--dry-run/--apply"),
        ("tool hashline_edit a --edits [] --edits []", "--edits"),
        ("remove hook x --owner a --owner b", "--owner"),
    ],
)
def test_an_option_that_takes_one_value_is_refused_twice(box, words, option):
    done = box.cli(*words.split())
    assert (done.returncode, f"{option} is given 2 times" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("ast_grep_replace f(1) g(1) -l py", "Add --apply"),
        ("ast_grep_replace --help", "with --apply"),
        ("ast_grep_replace f(1)", "required field `--rewrite`"),
        ("grep f -C 9999", "`--context`"),
        ("grep f --output-mode content --head-limit 1", "continue with --offset 1]"),
        ("grep (", "set --literal"),
        ("read a.py --limit 1", "continue with --offset 2]"),
        ("hashline_edit a.py --lines x", "needs --pos"),
        ("hashline_edit a.py --op append", "--lines, or --remove"),
    ],
)
def test_messages_name_options(box, words, advice):
    box.write("a.py", "f(1)\nf(2)\n")
    done = box.cli("tool", *words.split())
    assert advice in " ".join((done.stdout + done.stderr).split())
