import re
import shlex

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


def test_the_readmes_session_is_real(box):
    box.write(
        "src/app.py", "import httpx\n\nTIMEOUT = 30\n\n\ndef fetch(url):\n    return httpx.get(url, timeout=TIMEOUT)\n"
    )
    session = PAGES[0].read_text().split("````console\n")[1].split("````")[0]
    steps = re.findall(r"(?m)^\$ ocbb (.*)\n((?:[^$].*\n)*)", session)
    assert len(steps) == 2
    for command, shown in steps:
        assert box.cli(*shlex.split(command)).stdout == shown
