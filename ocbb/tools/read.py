"""The `read` tool, and the anchored page that also stands in for a host's own read."""

import bisect
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, NamedTuple

from msgspec import Meta

from ocbb import wording
from ocbb.core.context import Context, Project, Result
from ocbb.core.tool import UNADVERTISED, Arguments, Tool
from ocbb.errors import OcbbError, plural
from ocbb.tools import paging, translations

if TYPE_CHECKING:
    from ocbb.hashline.document import Document
    from ocbb.hashline.rows import Row

MAX_LINES = 2000
MAX_BYTES = 64_000  # the hosts' 50 KiB of text, plus its anchors
# A model that names no range gets the outline of a source file that is larger than this, about 500 lines. The text
# of a smaller one costs less, over the next few requests, than the extra request that would follow its outline.
OUTLINE_BYTES = 20_000
_LONE_LINE_BYTES = 48_000  # how much of a long line is shown when it is read alone
_REMAINDER_BYTES = 8000  # a model's page takes in a remainder up to this size
_SIGNATURE_WIDTH = 140


class ReadArguments(Arguments, frozen=True, rename="camel"):
    file_path: str
    symbol: Annotated[str | tuple[str, ...], Meta(description="Show only these, as in: Table.add_row,imports")] = ""
    offset: Annotated[int, Meta(ge=0, description="First line, from 1")] = 0
    limit: Annotated[int, Meta(ge=0, description="Most lines to show")] = 0
    outline: Annotated[bool, UNADVERTISED] = False
    encoding: Annotated[str, UNADVERTISED] = ""

    translate = staticmethod(translations.line_range)


class Page(NamedTuple):
    """Lines of one file with their anchors. `total` counts all the lines of the file."""

    rows: "list[Row]"
    total: int
    notices: tuple[str, ...] = ()
    next_offset: int | None = None  # the first line that was wanted and did not fit
    ends: Mapping[int, int] | None = None  # in an outline, each definition's last line by the line of its row

    @property
    def body(self) -> str:
        lines, ends = [], self.ends or {}
        for index, row in enumerate(self.rows):
            previous = self.rows[index - 1].line if index else row.line
            if row.line > previous + 1 and previous not in ends:
                lines.append("--")
            last = ends.get(row.line, row.line)
            lines.append(f"{row} …{last}" if last > row.line else str(row))
        return "\n".join(lines) or "[empty file]"

    @property
    def footer(self) -> list[str]:
        lines = [f"[{notice}]" for notice in self.notices]
        if self.next_offset:
            span = f"{self.rows[0].line}-{self.rows[-1].line}"
            lines.append(f"[lines {span} of {self.total}; {paging.continuation(self.next_offset)}]")
        return lines

    @property
    def text(self) -> str:
        return "\n".join([self.body, *self.footer])


def run(arguments: ReadArguments, context: Context) -> Result:
    workspace = context.workspace
    named = workspace.spelled(arguments.file_path)
    path = workspace.resolve(named)
    context.access.reach(path, write=False)
    context.access.read(list(dict.fromkeys([path, workspace.entry(named)])))
    if os.path.isdir(path) and (context.for_model or arguments.outline) and not arguments.symbol:
        from ocbb.tools import directory_map

        return directory_map.render(context, path, arguments.offset, arguments.limit)
    shown = view(context.project, path, arguments, for_model=context.for_model)
    ends = shown.ends or {}
    lines = [row._asdict() | ({"last": ends[row.line]} if row.line in ends else {}) for row in shown.rows]
    data = {"path": workspace.label(path), "lines": lines, "total": shown.total, "next_offset": shown.next_offset}
    return Result(shown.body, data).with_footer(*shown.footer)


def view(project: Project, path: str, arguments: ReadArguments, *, for_model: bool) -> Page:
    """Read a file that the caller may read: the named symbols, a range of lines, or its outline."""
    from ocbb.hashline import document as documents

    document = documents.load(path, project.workspace.label(path), arguments.encoding)
    first, total = max(arguments.offset, 1), len(document.lines)
    if first > max(total, 1):
        raise OcbbError(
            f"{wording.argument('offset')} {first} is past the end: {document.label} has {plural(total, 'line')}."
        )
    wanted: Sequence[int] = range(first, total + 1)
    notices: list[str] = []
    ends: dict[int, int] = {}
    names_nothing = not (arguments.symbol or arguments.offset or arguments.limit)
    is_long = for_model and names_nothing and len(document.data) > OUTLINE_BYTES
    if arguments.symbol or arguments.outline or is_long:
        from ocbb.tools import read_symbols

        if arguments.symbol:
            names = [arguments.symbol] if isinstance(arguments.symbol, str) else arguments.symbol
            may_outline = for_model and not (arguments.offset or arguments.limit)
            lines, notices, ends = read_symbols.named_lines(document, names, OUTLINE_BYTES if may_outline else None)
            if ends:
                notices.append(
                    "long classes are outlined; …N is a definition's last line. For the text, name their members, "
                    f"or add {wording.argument('offset', 1)} for all"
                )
            # An offset continues a symbol that took more than one page. One past the symbol cannot be meant so.
            wanted = lines[bisect.bisect_left(lines, first) :] or lines
        elif arguments.outline or read_symbols.is_worth_outlining(document):
            return _outline(project, document, read_symbols.outline_entries(document))
    shown = _lines(project, document, wanted, arguments.limit, finishes=for_model and not arguments.limit)
    return shown._replace(notices=(*notices, *shown.notices), ends=ends or None)


def page(project: Project, path: str, offset: int, limit: int) -> Page:
    """Read a range of a file's text, and never its outline, as for a file that the user mentioned."""
    return view(project, path, ReadArguments(path, offset=max(offset, 1), limit=limit), for_model=True)


def _lines(project: Project, document: "Document", wanted: Sequence[int], limit: int, *, finishes: bool) -> Page:
    """Show as many of the wanted lines as fit. If it `finishes`, a page also takes in a small remainder."""
    from ocbb.hashline import rows

    width = rows.READ_WIDTH
    if min(len(wanted), limit or MAX_LINES) == 1:
        width = max(width, len(document.text(wanted[0] - 1).encode()[:_LONE_LINE_BYTES].decode(errors="ignore")))
    shown = _fitting(rows.rows(document, wanted[: min(limit or MAX_LINES, MAX_LINES)], width), MAX_BYTES)
    rest = wanted[len(shown) :]
    if finishes and 0 < len(rest) <= MAX_LINES // 10:
        remainder = _fitting(rows.rows(document, rest, width), _REMAINDER_BYTES)
        if len(remainder) == len(rest):
            shown, rest = shown + remainder, []
    notices = _record(project, document, shown)
    if cut := next((row.line for row in shown if len(row.text) > width), None):
        alone = f"{wording.argument('offset', cut)} {wording.argument('limit', 1)}"
        remedy = "grep shows the text around a match" if len(shown) == 1 else f"{alone} shows more"
        notices.append(f"line {cut} is cut; {remedy}")
    return Page(shown, len(document.lines), tuple(notices), rest[0] if rest else None)


def _outline(project: Project, document: "Document", ends: Mapping[int, int]) -> Page:
    """Show the line that names each definition, and say how to get the text."""
    from ocbb.hashline import rows

    if not ends:
        raise OcbbError(f"No definitions were found in {document.label}. Read it without an outline.")
    shown = _fitting(rows.rows(document, list(ends)[:MAX_LINES], _SIGNATURE_WIDTH), paging.MAX_BYTES)
    notices = _record(project, document, shown)
    if len(shown) < len(ends):
        notices.append(f"{plural(len(ends) - len(shown), 'later definition')} left out; grep finds them")
    notices.append(
        f"outline of {len(document.lines)} lines; …N is a definition's last line. For the text, give "
        f"{wording.argument('symbol', 'NAME,NAME')} or a range, or {wording.argument('offset', 1)} for all"
    )
    return Page(shown, len(document.lines), tuple(notices), ends=ends)


def _fitting(rows: "Iterable[Row]", room: int) -> "list[Row]":
    """Return as many of the first rows as fit in `room` bytes."""
    kept = []
    for row in rows:
        room -= len(row.anchor) + len(row.text.encode()) + 2
        if room < 0:
            break
        kept.append(row)
    return kept


def _record(project: Project, document: "Document", shown: "Sequence[Row]") -> list[str]:
    """Note in the anchor record that rows were shown. Return the notices that go with any rows of the document."""
    from ocbb.hashline.record import line_spans

    project.record.show(document.path, document.version, line_spans(row.line for row in shown))
    return [document.charset.notice] if document.is_legacy else []


TOOL = Tool(
    name="read",
    description="Read a text file as ANCHOR|text rows, or map a directory. A long source file gives an outline.",
    arguments=ReadArguments,
    effect="read",
    run=run,
    positional=("file_path",),
    examples=("app.py --offset 100 --limit 40", "app.py --symbol Table.add_row,imports", "app.py --outline"),
)
