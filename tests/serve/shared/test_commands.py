"""Shell commands that the service runs: the same answers as without it, and never an old one."""

import json
import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from ocbb import dirs
from ocbb.relay import address, client
from tests.support import services
from tests.support.tools import OCBB, anchors

FILES = {"a.py": "def needle():\n    return 'é'\n", "sub/b.py": "needle()\n", ".env": "needle=1\n", "c d.txt": "x\r\n"}


def outcome(box, *words, directory=".", text="", **variables):
    done = subprocess.run(
        [*OCBB, *words], cwd=box.root / directory, env=os.environ | variables, input=text.encode(), capture_output=True
    )
    return done.returncode, done.stdout, done.stderr


def test_every_kind_of_answer_is_the_same_as_without_the_service(repo):
    repo.fill(FILES)
    services.with_index(repo)
    commands = [
        (["grep", "needle", "."], {}),
        (["grep", "needle"], {}),
        (["grep", "-n", "b"], {"text": "a\nb\n"}),
        (["grep", "needle", "."], {"directory": "sub"}),
        (["tool", "grep", "absent"], {}),
        (["tool", "grep", "("], {}),
        (["tool", "grep", "--no-such-option"], {}),
        (["tool", "grep", "--input", "-", "--json"], {"text": '{"pattern": "é", "output_mode": "content"}'}),
        (["glob", "*.py"], {}),
        (["read", "c d.txt"], {}),
        (["code-search", "needle"], {}),
        (["ast-grep", "needle()", "--lang", "python"], {}),
    ]
    for words, options in commands:
        calls = services.status(repo)["calls"]
        assert outcome(repo, *words, **options) == outcome(repo, *words, **options, OCBB_SERVICE="0"), words
        assert services.status(repo)["calls"] == calls + 1, words


@pytest.mark.parametrize(("words", "text"), [(["tool", "grep", "needle"], ""), (["grep", "a"], "a\n")])
def test_a_relayed_command_imports_next_to_nothing(box, words, text):
    box.fill(FILES)
    services.start(box)

    def imported(*arguments):
        command = [sys.executable, "-X", "importtime", "-P", *arguments]
        done = subprocess.run(command, cwd=box.root, input=text, capture_output=True, text=True, check=True)
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines() if line.startswith("import")}

    added = imported("-c", "from ocbb.launch import main; main()", *words) - imported("-c", "pass")
    assert "ocbb.relay.client" in added
    assert not added & {"re", "typing", "socket", "json", "click", "ocbb.cli"}


def test_a_search_sees_every_change_that_was_made_before_it(box):
    services.with_index(box)
    rng, holding = random.Random(7), set()
    for _ in range(25):
        name = f"{rng.choice('ab')}/{rng.randrange(3)}.txt"
        if name in holding:
            holding.remove(name)
            box.write(name, "nothing") if rng.random() < 0.5 else (box.root / name).unlink()
        else:
            holding.add(name)
            box.write(name, "needles")
        assert box.cli("tool", "grep", "needle").stdout.split() == sorted(holding)


def test_callers_at_the_same_time_get_their_own_output(box):
    box.fill({f"{number}.txt": f"word{number}" for number in range(8)})
    services.start(box)
    with ThreadPoolExecutor(8) as pool:
        found = pool.map(lambda number: box.cli("tool", "grep", f"word{number}").stdout, range(8))
    assert list(found) == [f"{number}.txt\n" for number in range(8)]
    assert services.status(box)["calls"] == 8


def test_an_edit_is_written_by_its_own_process_with_anchors_from_the_service(box):
    box.fill(FILES)
    services.start(box)
    at = anchors(box.cli("read", "a.py").stdout)
    request = {"filePath": "a.py", "edits": [{"pos": at[2], "lines": "    return 1"}]}
    assert box.cli("tool", "hashline_edit", "--input", json.dumps(request)).returncode == 0
    assert box.bytes("a.py") == b"def needle():\n    return 1\n"
    assert services.status(box)["calls"] == 1


def test_a_terminal_gets_colour_and_a_closed_pipe_is_no_error(box):
    box.fill(FILES)
    services.start(box)
    command, variables = [*OCBB, "read", "a.py"], os.environ | {"TERM": "xterm", "NO_COLOR": ""}
    ours, theirs = os.openpty()
    subprocess.run(command, cwd=box.root, env=variables, stdout=theirs, check=True)
    assert b"\x1b[32m1#" in os.read(ours, 4096)
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(command, cwd=box.root, stdout=writing, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr, services.status(box)["calls"]) == (0, b"", 2)
    for descriptor in (ours, theirs, writing):
        os.close(descriptor)


def test_a_path_to_the_callers_own_descriptor_is_not_relayed(box):
    services.start(box)
    with box.write("a.txt", "needle\n").open() as file:
        assert "|needle" in box.cli("read", "/dev/stdin", stdin=file).stdout


@pytest.mark.parametrize(
    "words",
    [
        *("", "tool", "edit a", "tool hashline_edit", "ast-grep-replace", "tool lsp-rename", "mcp", "grep --help"),
        *("thread new list", "thread diff last", "thread discard last"),
    ],
)
def test_what_writes_or_needs_a_terminal_is_not_relayed(words):
    assert client.tool_named(words.split()) is None


@pytest.mark.parametrize("variable", ["OCBB_CACHE_DIR", "XDG_CACHE_HOME", "HOME"])
def test_the_thin_client_finds_the_same_cache_as_platformdirs(monkeypatch, tmp_path, variable):
    monkeypatch.delenv("OCBB_CACHE_DIR")
    monkeypatch.setenv(variable, str(tmp_path))
    assert address.folder(os.environ) == os.path.join(dirs.cache(), address.FOLDER)
