"""What a person watching each terminal UI sees."""

import os
import re
import shutil

import pytest

from tests.support.opencode import MODULES
from tests.support.terminal import terminal


def test_the_question_and_the_transcript_show_every_files_diff(host, repo, tmp_path):
    repo.fill({"a.txt": "one\n", "b.txt": "two\n"})

    def script():
        files = [{"filePath": f"{stem}.txt", "edits": [{"op": "append", "lines": f"added to {stem}"}]} for stem in "ab"]
        yield "edit", {"files": files}

    with terminal(host, script, tmp_path, permission={"edit": "ask"}) as screen:
        screen.say("proceed")
        screen.shows("Permission required", "+ added to a")
        screen.tmux("send-keys", "C-f")  # the dialog scrolls; this enlarges it
        screen.shows("Permission required", "==== b.txt", "+ added to b")
        screen.tmux("send-keys", "Enter")
        screen.shows("All done.", "+ added to a", "+ added to b")
    assert repo.bytes("b.txt") == b"two\nadded to b\n"


@pytest.mark.parametrize("model", ["claude-test", "gpt-5.4"])
def test_every_kind_of_write_shows_its_files_and_diff(host, repo, tmp_path, model):
    repo.fill({"one.txt": "a\n", "gone.txt": "b\n", "old.txt": "c\n", "x.py": "show(1)\n", "y.ts": "let was = 2\n"})
    host.settings(tools={"lsp": True})
    host.env["PATH"] += f":{MODULES / '.bin'}:{os.path.dirname(shutil.which('node'))}"
    edit = "hashline_edit" if (host.version, model) == ("v1", "gpt-5.4") else "edit"

    def script():
        yield edit, {"path": "one.txt", "oldString": "a", "newString": "single"}
        yield edit, {"filePath": "gone.txt", "delete": True}
        yield edit, {"filePath": "old.txt", "rename": "new.txt"}
        yield "ast_grep_replace", {"pattern": "show($A)", "rewrite": "log($A)", "lang": "python", "dryRun": False}
        yield "lsp_rename", {"filePath": "y.ts", "line": 1, "symbol": "was", "newName": "now", "apply": True}

    with terminal(host, script, tmp_path, name=model) as screen:
        screen.say("proceed")
        screen.shows("All done.")
        shown = screen.tmux("capture-pane", "-p")
    for expected in (r"one\.txt", r"\+ ?single", "gone.txt, deleted", "old.txt, renamed to new.txt"):
        assert re.search(expected, shown), shown
    for expected in (r"x\.py", r"- ?show\(1\)", r"\+ ?log\(1\)", r"(Edit|Changed) y\.ts", r"\+ ?let now = 2"):
        assert re.search(expected, shown), shown
    # The additions to the transcript cost the model nothing.
    roles = [message["role"] for message in screen.model.requests[-1]["messages"] if message["role"] != "system"]
    assert roles == ["user", *["assistant", "tool"] * 5]


def test_a_mistake_in_the_config_a_change_of_model_and_a_review_are_shown(host, tmp_path):
    host.settings(teem="full", model_fallback=True, fallback_models="other/spare")
    spare = {"other": {"npm": "@ai-sdk/openai-compatible", "models": {"spare": {}}}}

    def script():
        yield "Hello."
        screen.model.failures["claude-test"] = 429
        yield host.sh("true")
        yield "Hello again."
        yield "It is sound."

    with terminal(host, script, tmp_path, providers=spare) as screen:
        screen.say("greet me")
        screen.shows("Bytes", "Hello.", "`teem`")
        screen.say("once more")
        screen.shows("Hello again.", "other/spare took over")
        screen.say("/review HEAD")
        screen.shows("Review uncommitted work", "All done.")
