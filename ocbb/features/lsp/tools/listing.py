"""Formats places in files as anchored rows, taken from the same contents that the server answered about."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ocbb.core.context import Context, Project, Result
from ocbb.errors import plural
from ocbb.features.lsp.problems import Problem
from ocbb.features.lsp.source import SourceText
from ocbb.hashline import rows
from ocbb.hashline.record import line_spans
from ocbb.tools import paging

PAGE = 200
_WIDTH = 240


class ListedPlace(NamedTuple):
    """A place in a file to be listed."""

    path: str
    line: int
    column: int
    source: SourceText | None  # None if the line may not be shown
    note: str = ""  # goes below the row
    details: Mapping[str, Any] = {}

    @classmethod
    def of(cls, problem: Problem, source: SourceText | None) -> "ListedPlace":
        details = {key: getattr(problem, key) for key in ("severity", "message", "source", "code")}
        return cls(problem.path, problem.line, problem.column, source, problem.text, details)


def render(project: Project, items: Sequence[ListedPlace], room: int) -> tuple[list[str], list[dict[str, Any]]]:
    """Return the text and data of as many items as fit. They must be grouped by file and sorted by line."""
    text: list[str] = []
    data: list[dict[str, Any]] = []
    with project.record.batch():
        for path, group in itertools.groupby(items, lambda item: item.path):
            own, label = list(group), project.workspace.label(path)
            found = _rows(own)
            shown: list[int] = []
            for index, item in enumerate(own):
                row = found.get(item.line)
                block = [] if index else [label]
                if item.line not in shown[-1:] and (row or not item.note):
                    block.append(str(row or f"(line {item.line}; read the file to see it)"))
                block += [f"  {item.note}"] if item.note else []
                room -= sum(len(line.encode()) + 1 for line in block)
                if room < 0 and data:
                    break
                text += block
                shown.append(item.line)
                place = {"path": label, "line": item.line, "column": item.column}
                data.append(place | {"anchor": row and row.anchor, "text": row and row.text, **item.details})
            if found and shown and own[0].source:
                project.record.show(path, own[0].source.document.version, line_spans(shown))
            if room < 0:
                break
    return text, data


def page(context: Context, items: Sequence[ListedPlace], offset: int, key: str, noun: str, heading: str) -> Result:
    """Return one page of a list that is not empty. `key` names the list in the result's data."""
    stop = offset + paging.size(context, PAGE, len(items) - offset)
    text, data = render(context.project, items[offset:stop], paging.MAX_BYTES - 4000)
    return paging.page([heading, *text], {key: data}, offset, len(data), len(items), plural(len(items), noun))


def nothing(key: str, words: str, *, found: bool = False) -> Result:
    """Return the result for an empty list."""
    return Result(words, {key: [], "total": 0, "total_is_exact": True, "next_offset": None}, found=found)


def spread(items: Sequence[ListedPlace]) -> str:
    """Return a phrase such as "in 3 files"."""
    return f"in {plural(len({item.path for item in items}), 'file')}"


def _rows(items: Sequence[ListedPlace]) -> dict[int, rows.Row]:
    source = items[0].source
    if not source or not source.document.lines:
        return {}
    encoding = source.document.encoding or "utf-8"
    columns = {
        item.line: len(source.line(item.line)[: item.column - 1].encode(encoding, "replace")) for item in items[::-1]
    }
    return {row.line: row for row in rows.rows(source.document, sorted(columns), _WIDTH, columns)}
