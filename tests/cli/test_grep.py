"""`ocbb grep`, held to what real ripgrep prints and returns for the same words."""

import json
import random
import re
import shlex
import subprocess

import pytest
from click.testing import CliRunner

from ocbb.binaries import catalog, locate
from ocbb.cli.main import cli
from tests.support.tools import anchors

FILES = {
    "a.py": "foo\nFoo bar\nfoobar = -2\n\nx(foo) + foo\none\ntwo\nthree\nfour\nlast foo",
    "b.js": "a.b\naxb\nÉcole école\néfoo foo_\n1-2\na|b\n",
    "Makefile": "foo:\n\tbar\n",
    "empty.py": "",
    ".hidden/h.py": "foo\n",
    "src/c.h": "bar\nFOO\n",
    "src/deep/d.py": "nothing\nbar foo\n",
    "src/lib.js/e.txt": "foo\n",
    "patterns": "axb\nthree\n",
}
PATTERNS = ["foo", "Foo", "foo|bar", "a.b", "-2", r"\Wfoo", r"\x46oo", "école", r"o+\b", r"\p{Lu}oo", "absent", "^t.*"]
SELECTING = ["-i", "-S", "-s", "-w", "-x", "-F", "-v", "-m1", "-tpy", "-tc", "-tmake", "-Tjs", "-g*.js", "-d2"]
PRINTING = ["", "-n", "-l", "-c", "-o", "-on", "-oI", "-nA1", "-nB2", "-nC1", "-nC2 -A0", "-q", "-l0", "-cH", "-nI"]
PRINTING += ["--files-without-match", "--count-matches"]


@pytest.fixture
def ocbb(box, monkeypatch):
    box.fill(FILES)
    monkeypatch.chdir(box.root)
    return lambda words: CliRunner().invoke(cli, shlex.split(words))


def ripgrep(words):
    argv = [locate.require(catalog.RG).path, "--no-config", "--sort=path", "--hidden", *shlex.split(words)]
    done = subprocess.run(argv, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    return done.returncode, done.stdout


def compare(ocbb, words):
    ours = ocbb(f"grep --no-anchors {words}")
    assert (ours.exit_code, ours.stdout) == ripgrep(words), (words, ours.stderr)


def test_random_options_mean_what_they_mean_to_ripgrep(ocbb):
    chance = random.Random(19)
    for _ in range(250):
        selecting, printing = chance.sample(SELECTING, chance.randint(0, 3)), chance.choice(PRINTING)
        if {"-w", "-x"} <= set(selecting) or ("-v" in selecting and printing == "--count-matches"):
            continue  # ripgrep's versions differ on these
        if "-m1" in selecting and re.search("[AC]", printing):
            continue  # ripgrep marks a match in the last context as a hit
        path = chance.choice(["'*'", "a.py", "src", "a.py b.js"]).replace("'*'", "")
        compare(ocbb, f"{shlex.join(selecting)} {printing} -e {shlex.quote(chance.choice(PATTERNS))} {path}")


@pytest.mark.parametrize(
    "words",
    [
        "--files",
        "--files -tpy src",
        "--no-hidden -l foo",
        "--no-hidden -l foo .hidden",
        "-n -f patterns a.py b.js",
        "-n -e one -e axb",
        "-c '' a.py",
        "-nU 'one\\ntwo'",
        "-P -w 'foo(?!bar)' a.py",
        "-n foo a.py missing",
        "-q foo a.py missing",
        "'('",
        "-t nonsense foo",
        "--glob '!*.py' --fixed-strings --word-regexp --regexp foo --color never",
    ],
)
def test_further_options(ocbb, words):
    compare(ocbb, words)


@pytest.mark.parametrize("words", ["foo", "-w -S foo", "-v foo", "-A1 -B2 bar", "-m1 foo", "--no-heading foo"])
def test_anchored_rows_are_ripgreps_lines(ocbb, box, words):
    expected = re.findall(r"(?m)^(\d+)[:-](.*)", ripgrep(f"-n {words} a.py")[1])
    shown = ocbb(f"grep {words} a.py").stdout.replace("a.py:", "")
    assert re.findall(r"(?m)^(\d+)#[a-z]{4}\|(.*)", shown) == expected
    assert anchors(shown).items() <= box.read("a.py").items()


def test_lines_come_in_pages_and_lists_come_whole(ocbb, box):
    box.fill({f"many/{number}.txt": "needle and a long tail\n" * 25 for number in range(120)})
    for words in ("needle", "-A1 -v absent many"):
        page = ocbb(f"grep {words}")
        assert "--offset 50" in page.stderr and "--all" in page.stderr
    assert ocbb("grep --offset 2990 -m 25 needle").stdout.count("|") == 10
    whole = ocbb("grep --all needle")
    assert (whole.stdout.count("|"), whole.stderr) == (3000, "")
    assert [len(ocbb(f"grep {flag} needle").stdout.splitlines()) for flag in ("-l", "-c", "-o")] == [120, 120, 3000]


def test_other_encodings_and_line_endings(ocbb, box):
    box.write("old.txt", "# coding: latin-1\ncafé x\n".encode("latin-1"))
    box.write("wide.txt", "café y\r\n".encode("utf-16"))
    assert ocbb("grep -on 'café .$'").stdout == "old.txt:2:café x\nwide.txt:1:café y\n"
    assert ocbb("grep -vc café old.txt wide.txt").stdout == "old.txt:1\n"


def test_the_tools_own_options_still_work(ocbb, box):
    box.write("f.py", "def f():\n    return Needle\n")
    assert "[f 1-2]" in ocbb("grep -Sw needle -tpy --labels").stdout
    assert json.loads(ocbb("grep -c Needle --json").stdout)["files"] == [{"path": "f.py", "count": 1}]
    assert ocbb("tool grep Needle").stdout == "f.py\n"


@pytest.mark.parametrize(
    ("words", "code", "hint"),
    [
        (r"grep 'one\|two'", 1, "write a|b"),
        (r"grep -l 'one\|two'", 1, "write a|b"),
        (r"tool grep 'one\|two'", 1, "write a|b"),
        ("grep -rn foo .", 2, "Leave out -r"),
        ("grep -E foo", 2, "Leave out -E"),
        ("grep -M80 foo", 2, "Leave out -M"),
        ("grep --vimgrep foo", 2, "--no-anchors -n -H"),
        ("grep -t tsx foo", 2, "Try ts"),
        ("grep -v --labels foo", 2, "--labels"),
        ("grep -i", 2, "Give a pattern"),
    ],
)
def test_slips_get_a_hint(ocbb, words, code, hint):
    done = ocbb(words)
    assert (done.exit_code, done.stdout, hint in done.stderr) == (code, "", True)


def test_a_bar_that_is_meant_gets_no_hint(ocbb):
    assert ocbb(r"grep 'a\|b'").stderr == ""
    assert ocbb(r"grep -F 'x\|y'").stderr == ocbb(r"grep 'x\\|zz'").stderr == "No matches.\n"
