import pytest

from ocbb.core.events import ToolOutcome

NOT_FOUND = ToolOutcome("Could not find oldString in the file.", failed=True)
SOURCE = "\ufeffdef total(items):\r\n\treturn sum(items)\r\n\r\nx = 1\r\nx = 1\r\n"


@pytest.mark.parametrize(
    ("old", "new", "outcome", "hint"),
    [
        ("2#bkqz|\treturn sum(items)", "", NOT_FOUND, "holds `LINE#ID|` anchors"),
        ("\treturn 0", "\treturn sum(items)", NOT_FOUND, "already at line 2"),
        ("def total(items):\n    return sum(item)", "", NOT_FOUND, "Part of oldString is at line 1"),
        ("nothing like it", "", NOT_FOUND, "Read it again"),
        ("x = 1\n", "", ToolOutcome("Found multiple matches for oldString.", failed=True), "starts at lines 4, 5"),
    ],
)
def test_a_failed_edit_gets_the_next_step(desk, old, new, outcome, hint):
    desk.box.write("a.py", SOURCE)
    assert hint in desk.use("edit", {"filePath": "a.py", "oldString": old, "newString": new}, outcome)


def test_a_failed_patch_gets_the_next_step(desk):
    failure = ToolOutcome("apply_patch verification failed: Error: Failed to find expected lines", failed=True)
    assert "anchors" in desk.use("apply_patch", {"patchText": "@@\n-1#bkqz|good\n+bad"}, failure)
    assert "Read it again" in desk.use("apply_patch", {"patchText": "@@\n-fine\n+bad"}, failure)


def test_a_hint_tells_nothing_of_a_file_that_may_not_be_read(desk):
    desk.box.write(".env", "KEY=guessed\n")
    assert "line 1" not in desk.use("edit", {"filePath": ".env", "oldString": "KEY=guessed\nmore"}, NOT_FOUND)


def test_other_failures_and_successes_get_no_hint(desk):
    assert not desk.use("edit", {"filePath": "a.py"}, ToolOutcome("Permission denied", failed=True))
    assert not desk.use("read", {"filePath": "log"}, ToolOutcome("Could not find oldString. Invalid JSON"))
    assert not desk.use("webfetch", {"url": "x"}, ToolOutcome("Invalid JSON in the response", failed=True))


@pytest.mark.parametrize("hook", ["edit-hints", "argument-hints", "hang-guard", "destructive-guard"])
def test_each_is_switched_off_alone(open_desk, hook):
    desk = open_desk(disabled_hooks=[hook])
    said = {  # `use` runs nothing
        "edit-hints": desk.use("edit", {}, NOT_FOUND),
        "argument-hints": desk.use("invalid", {}, ToolOutcome("JSON parsing failed", failed=True)),
        "hang-guard": desk.use("bash", {"command": "vim"}),
        "destructive-guard": desk.use("bash", {"command": "rm -r .git"}),
    }
    assert [name for name, text in said.items() if not text] == [hook]
