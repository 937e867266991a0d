import re
import time

import pytest

from ocbb.core.host import ToolUse
from ocbb.errors import OcbbError


def pages(past, tool, **arguments):
    offset, texts = 0, []
    while offset is not None:
        result = past.call_tool(tool, offset=offset, **arguments)
        assert len(result.full_text.encode()) < 50_000
        texts.append(result.text)
        offset = result.data["next_offset"]
    return texts


def test_pages_cover_this_project_exactly_once(past, repo, home):
    repo.write("nested/.git/HEAD")
    for number in range(70):
        past.say(f"ses_{number}", "A needle.", directory=repo.root / "src" if number % 2 else None)
        for other in range(3):
            past.say(f"ses_x{number}x{other}", "A needle.", directory=home if other else repo.root / "nested")
    ours = [f"ses_{number}" for number in reversed(range(70))]
    assert re.findall(r"ses_\w+", "".join(pages(past, "session_list"))) == ours
    assert re.findall(r"ses_\w+", "".join(pages(past, "session_search", query="NEEDLE.", limit=9))) == ours
    for tool in ("session_read", "session_info"):
        for name in ("ses_x1x0", "ses_x1x1", "ses_none", "../config"):
            with pytest.raises(OcbbError, match="This project has no session"):
                past.call_tool(tool, session_id=name)


def test_reading_in_outline_and_in_full(past):
    output = "".join(f"line {number} 😀\n" for number in range(5000))
    for number in range(45):
        last = past.say(
            "ses_1", f"text{number} " + "é" * 3000, tools=[ToolUse("bash", {"command": "make"}, output, False)]
        )
    outline = "".join(pages(past, "session_read", session_id="ses_1", limit=100))
    assert re.findall(r"text(\d+)", outline) == list(map(str, range(45))) and "> bash command=make -> line 0" in outline
    whole = pages(past, "session_read", session_id="ses_1", message=last.id[-8:])
    assert "".join(page.rpartition("\n")[0] for page in whole).endswith(output.strip())
    assert "Tool calls: bash 45" in past.text("session_info", session_id="ses_1")
    with pytest.raises(OcbbError, match="past the end"):
        past.call_tool("session_read", session_id="ses_1", offset=45)


def test_secrets_and_protected_files_are_neither_shown_nor_searchable(past):
    past.say("ses_1", "Use ghp_" + "a1B2" * 9, tools=[ToolUse("read", {"filePath": ".env"}, "dotenvtext", False)])
    for message in ("", past.transcripts["ses_1"][0].id):
        text = past.text("session_read", session_id="ses_1", message=message)
        assert "withheld" in text and "a1B2" not in text and "dotenvtext" not in text
    assert not any(past.call_tool("session_search", query=query).found for query in ("ghp_a1", "dotenvtext"))


def test_a_search_says_what_it_could_not_see(past):
    past.play_host("v2")
    past.say("ses_1", "in short", "summary")
    past.say("ses_2", "x")
    past.say("ses_now", "needle")
    del past.transcripts["ses_2"]
    text = past.text("session_search", query="needle")
    assert "No match in 1 session" in text and "ses_2: The host failed" in text and "last compaction of 1" in text


def test_only_sessions_at_rest_are_kept_between_searches(past):
    past.say("ses_old", "x")
    past.say("ses_live", "x", now=time.time())
    past.call_tool("session_search", query="x")
    past.fetched.clear()
    past.call_tool("session_search", query="x")
    assert past.fetched == ["ses_live"]
    past.say("ses_old", "needle")
    assert past.call_tool("session_search", query="needle").found
