"""The rows that `ocbb grep` prints: lines with their anchors, or text in the form that ripgrep gives a pipe."""

from collections.abc import Callable, Mapping
from typing import Any

from ocbb.core.context import Context
from ocbb.errors import OcbbError
from ocbb.hashline import document as documents
from ocbb.hashline import rows
from ocbb.hashline.record import line_spans
from ocbb.search.ripgrep import SHORT_LINE
from ocbb.tools.shell_grep import ShellGrepArguments
from ocbb.workspace import printable


class Printer:
    """Collects the output as text `rows` and as `data`. Files whose lines cannot be shown go to `failures`."""

    def __init__(self, arguments: ShellGrepArguments, context: Context, *, is_one_file: bool) -> None:
        self._arguments, self._context = arguments, context
        shows_names = arguments.with_filename or arguments.shows_anchors or not is_one_file
        self._shows_names = shows_names and not arguments.no_filename
        self._has_headings = arguments.shows_anchors and self._shows_names and not arguments.no_heading
        self.rows: list[str] = []
        self.data: list[dict[str, Any]] = []
        self.failures: list[str] = []

    def name(self, name: str) -> None:
        self.rows.append(name if self._arguments.null else printable(name))
        self.data.append({"path": printable(name)})

    def count(self, name: str, count: int) -> None:
        self.rows.append(f"{self._prefix(name, ':')}{count}")
        self.data.append({"path": printable(name), "count": count})

    def matched_texts(self, name: str, texts: list[tuple[int, str]]) -> None:
        self.rows += [self._plain(name, line, text, ":") for line, text in texts]
        self.data.append({"path": printable(name), "matches": [{"line": line, "text": text} for line, text in texts]})

    def lines(self, name: str, choose: Callable[[documents.Document], Mapping[int, int]]) -> None:
        """Print some of a file's lines with their context. `choose` gives the column of each line's match."""
        path, label = self._context.workspace.absolute(name), printable(name)
        try:
            document = documents.load(path, label)
        except OcbbError as error:
            self.failures.append(f"matches, but its lines are not shown: {error}")
            self.data.append({"path": label, "lines": [], "error": str(error)})
            return
        if not (columns := choose(document)):
            return
        before, after = self._arguments.lines_before, self._arguments.lines_after
        numbers: list[int] = []
        for line in columns:
            first = max(line - before, numbers[-1] + 1 if numbers else 1)
            numbers += range(first, min(line + after, len(document.lines)) + 1)
        if self._arguments.shows_anchors:
            found = list(rows.rows(document, numbers, SHORT_LINE, columns))
            self._context.project.record.show(path, document.version, line_spans(numbers))
        else:
            found = [rows.Row(line, "", document.text(line - 1)) for line in numbers]
        if self._has_headings:
            self.rows += [label, *([f"[{document.charset.notice}]"] if document.is_legacy else [])]
        previous = None
        for row in found:
            starts_group = row.line - 1 != previous and (previous is not None or not self._has_headings)
            if (before or after) and starts_group and self.rows:
                self.rows.append("--")
            self.rows.append(self._row(name, row, ":" if row.line in columns else "-"))
            previous = row.line
        self.data.append({"path": label, "lines": [row._asdict() | {"match": row.line in columns} for row in found]})

    def _row(self, name: str, row: rows.Row, separator: str) -> str:
        if not row.anchor:
            return self._plain(name, row.line, row.text, separator)
        return str(row) if self._has_headings else f"{self._prefix(name, separator)}{row}"

    def _plain(self, name: str, line: int, text: str, separator: str) -> str:
        number = f"{line}{separator}" if self._arguments.line_number else ""
        return f"{self._prefix(name, separator)}{number}{text}"

    def _prefix(self, name: str, separator: str) -> str:
        if not self._shows_names:
            return ""
        return f"{name}\0" if self._arguments.null else f"{printable(name)}{separator}"
