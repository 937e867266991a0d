"""The errors that a change brought in: for the gates, and in an edit's reply."""

import random

import pytest

from ocbb.features.lsp.regressions import new_errors
from ocbb.features.lsp.servers import ServerPool
from ocbb.process import Cancel
from tests.support.servers import PYTHON, TYPESCRIPT, configure, running
from tests.support.tools import anchors

OLD = "def f(n: int): ...\na = 1\nf('')\nb = 2\n"


def after(box, before, now):
    """Change the files, and give the new errors' places."""
    for name in before.keys() - now.keys():
        (box.root / name).unlink(missing_ok=True)
    box.fill(now)
    earlier = {str(box.root / name): before[name].encode() if name in before else None for name in {*before, *now}}
    found = new_errors(box.project.part(ServerPool), earlier, Cancel())
    return [(box.project.workspace.name(problem.path), problem.line) for problem in found]


def test_only_what_is_new_counts(box):
    cases = [
        ("# moved\n" + OLD, []),
        (OLD.replace("\n", "\r\n"), []),
        (OLD.replace("f('')", "if a:\n    f('')  # indented"), []),
        (OLD.replace("f(", "g("), []),
        (OLD.replace("n: int", "size: int"), []),
        (OLD + "f('')\n", [5]),
        (OLD.replace("a = 1", "f('')\na = 1"), [2]),
        (OLD.replace("f('')", "f(1)") + "c = f('')\n", [5]),
        (OLD.replace("f('')", "f(nope)"), [3]),
        (OLD + "1 + 1\n", []),
    ]
    for text, lines in cases:
        assert after(box, {"a.py": OLD}, {"a.py": text}) == [("a.py", line) for line in lines], text
    assert after(box, {"a.py": "typo\n"}, {"a.py": "tpyo\n"}) == [("a.py", 1)]
    assert after(box, {"a.py": OLD}, {"b.py": OLD}) == []
    binary = "\0\1" * 100
    assert after(box, {}, {"c.py": OLD, "c.bin": binary, "d.py": binary, "e.go": "nonsense"}) == [("c.py", 3)]

    # Random insertions are told from old errors.
    generator = random.Random(3)
    for _ in range(10):
        old = [generator.choice([f"old{n}\n", f"v{n} = 1\n", "twin\n"]) for n in range(12)]
        now = list(old)
        for _ in range(4):
            now.insert(generator.randrange(len(now)), generator.choice(["fresh\n", "# note\n"]))
        expected = [("a.py", n + 1) for n, line in enumerate(now) if line == "fresh\n"]
        assert after(box, {"a.py": "".join(old)}, {"a.py": "".join(now)}) == expected


@pytest.mark.parametrize(("files", "kind"), [(PYTHON, "py"), (TYPESCRIPT, "ts")], ids=["py", "ts"])
def test_an_edit_reports_new_errors_only_when_a_server_is_warm(box, files, kind):
    box.fill(files)
    app, lib = f"app.{kind}", f"lib.{kind}"
    assert "error" not in box.edit(app, {"op": "append", "lines": ["old"]})
    assert not running()
    assert box.call("lsp_diagnostics", filePath=app, severity="error").data["total"] == 1
    reply = box.edit(app, {"op": "append", "pos": box.read(app)[1], "lines": ["greet(1)"]})
    report = reply[reply.index("\n1 new error (") :]
    assert "  2:7 error: " in report and "old" not in report
    assert "No new errors in the edited file" in box.edit(app, {"pos": anchors(report)[2], "lines": ["greet('')"]})
    assert "No new errors" in box.edit(app, {"op": "append", "lines": [""]}, rename=f"moved.{kind}")
    assert "error" not in box.edit("notes.txt", {"op": "create", "lines": ["x"]})
    # The caller is unchanged but for a blank line; what it calls is not.
    changed = {lib: files[lib].replace("greet", "hail"), app: files[app] + "\n"}
    assert after(box, {name: files[name] for name in changed}, changed) == [(app, 1)]
    # The old contents that the server was shown are gone again.
    assert box.call("lsp_diagnostics", filePath=app).data["total"] == 1
    # An edit is not blamed for another file's change.
    box.fill(files)
    for name in ("one", "two"):
        assert "1 new error" in box.edit(app, {"op": "append", "lines": [name]})
    box.write(lib, "")
    assert "No new errors" in box.edit(app, {"op": "append", "lines": [""]})


def test_switched_off_there_are_no_errors_and_no_servers(box, home):
    configure(home, tools={"lsp": False})
    assert after(box, {}, {"a.py": OLD}) == []
    assert "switched off" in box.refused("lsp_diagnostics", filePath="a.py")
    assert not running()
