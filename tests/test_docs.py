import re
import shlex
import subprocess

import pytest

from tests.support import reference
from tests.support.tools import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_tool_reference_is_current():
    assert reference.PAGE.read_text() == reference.page(), "run: python -m tests.support.reference"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, fragment in re.findall(r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if fragment else [""]
        assert fragment in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    assert [
        page.name for page in PAGES[2:] if f"({page.relative_to(ROOT).as_posix()})" not in PAGES[0].read_text()
    ] == []


@pytest.mark.parametrize(("name", "commands"), [("README.md", 2), ("docs/getting-started.md", 4)])
def test_the_shell_session_is_real(box, name, commands):
    box.write("src/app.py", (ROOT / "docs/getting-started.md").read_text().split("```python\n")[1].split("```")[0])
    blocks = re.findall(r"(?ms)^(`{3,})console\n(.*?)^\1$", (ROOT / name).read_text())
    steps = re.findall(r"(?m)^\$ ocbb (.*)\n((?:[^$].*\n)*)", "".join(session for _, session in blocks))
    assert len(steps) == commands
    for command, shown in steps:
        result = box.cli(*shlex.split(command), stdin=subprocess.DEVNULL)
        assert result.stdout + result.stderr == shown
