"""A file that is saved between a search and its reply is shown with the lines that match now."""

import pytest

from ocbb.core.context import Context
from ocbb.process import Cancel
from ocbb.search.finder import Finder
from ocbb.search.structural import Search
from ocbb.tools import shell_grep
from tests.support.indexed import IndexedBox
from tests.support.tools import Box

BEFORE = "one()\nneedle()\ntwo()\n"
AFTER = "zero()\n" + BEFORE


@pytest.fixture
def save_after(box, monkeypatch):
    """Has the file saved when a method first returns."""
    box.write("a.py", BEFORE)

    def patch(owner, name):
        real = getattr(owner, name)

        def saving(*arguments, **options):
            found = real(*arguments, **options)
            monkeypatch.setattr(owner, name, real)
            box.write("a.py", AFTER)
            return found

        monkeypatch.setattr(owner, name, saving)

    return patch


def _shown(result):
    return [(line["line"], line["text"]) for line in result.data["files"][0]["lines"]]


def _shell(box, **arguments):
    return shell_grep.TOOL.call({"all": True, **arguments}, Context(box.project, box.access, Cancel()))


@pytest.fixture
def ripgrep_gives_lines(monkeypatch):
    """Makes the search itself find the line numbers, so that a save can come after that."""
    real = Finder.matches

    def with_lines(self, query, scope, **options):
        found = real(self, query, scope, **options)
        return found._replace(hits=self.ripgrep.hits(query, list(found.counts)))

    monkeypatch.setattr(Finder, "matches", with_lines)


@pytest.mark.parametrize("search", [lambda box, **given: box.call("grep", output_mode="content", **given), _shell])
def test_the_lines_that_ripgrep_found(box, ripgrep_gives_lines, save_after, search):
    save_after(Finder, "matches")
    assert _shown(search(Box(box.root), pattern="needle")) == [(3, "needle()")]


def test_the_lines_that_were_found_in_this_process(box, save_after):
    with IndexedBox(box.root) as indexed:
        save_after(Finder, "matches")
        assert _shown(_shell(indexed, pattern="needle")) == [(3, "needle()")]


def test_the_bytes_that_were_searched_are_the_ones_shown(box, save_after):
    with IndexedBox(box.root) as indexed:
        save_after(Finder, "matches")
        assert _shown(indexed.call("grep", pattern="needle", output_mode="content")) == [(2, "needle()")]


def test_a_structural_search(box, save_after):
    save_after(Search, "matches")
    assert _shown(box.call("ast_grep_search", pattern="needle()", lang="python")) == [(3, "needle()")]
