"""The `read` tool, and the anchored page that also stands in for a host's own read."""

from typing import TYPE_CHECKING, Annotated, NamedTuple

from msgspec import Meta

from ocbb import wording
from ocbb.core.context import Context, Project, Result
from ocbb.core.tool import UNADVERTISED, Arguments, Tool
from ocbb.errors import OcbbError, plural
from ocbb.tools import translations

if TYPE_CHECKING:
    from ocbb.hashline.rows import Row

MAX_LINES = 2000
MAX_BYTES = 64_000  # the hosts' 50 KiB of text, plus its anchors
_LONE_LINE_BYTES = 48_000  # how much of a long line is shown when it is read alone


class ReadArguments(Arguments, frozen=True, rename="camel"):
    file_path: str
    offset: Annotated[int, Meta(ge=0, description="First line, from 1")] = 1
    limit: Annotated[int, Meta(ge=0, description="Most lines to show")] = 2000
    encoding: Annotated[str, UNADVERTISED] = ""

    translate = staticmethod(translations.line_range)


class Page(NamedTuple):
    """Consecutive lines of one file with their anchors. `total` counts all the lines of the file."""

    rows: "list[Row]"
    total: int
    notices: tuple[str, ...] = ()

    @property
    def next_offset(self) -> int | None:
        return self.rows[-1].line + 1 if self.rows and self.rows[-1].line < self.total else None

    @property
    def body(self) -> str:
        return "\n".join(map(str, self.rows)) or "[empty file]"

    @property
    def footer(self) -> list[str]:
        lines = [f"[{notice}]" for notice in self.notices]
        if self.next_offset:
            span = f"{self.rows[0].line}-{self.next_offset - 1}"
            lines.append(
                f"[lines {span} of {self.total}; continue with {wording.argument('offset', self.next_offset)}]"
            )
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
    shown = page(context.project, path, arguments.offset, arguments.limit, arguments.encoding)
    lines = [row._asdict() for row in shown.rows]
    data = {"path": workspace.label(path), "lines": lines, "total": shown.total, "next_offset": shown.next_offset}
    return Result(shown.body, data).with_footer(*shown.footer)


def page(project: Project, path: str, offset: int, limit: int, encoding: str = "") -> Page:
    """Read lines of a file that the caller may read, and note in the anchor record that they were shown."""
    from ocbb.hashline import document as documents
    from ocbb.hashline import rows

    document = documents.load(path, project.workspace.label(path), encoding)
    first, total = max(offset, 1), len(document.lines)
    if first > max(total, 1):
        raise OcbbError(
            f"{wording.argument('offset')} {offset} is past the end: {document.label} has {plural(total, 'line')}."
        )
    stop = min(first + min(limit or MAX_LINES, MAX_LINES), total + 1)
    shown, room = [], MAX_BYTES
    width = rows.READ_WIDTH
    if stop == first + 1:
        width = max(width, len(document.text(first - 1).encode()[:_LONE_LINE_BYTES].decode(errors="ignore")))
    for row in rows.rows(document, range(first, stop), width):
        room -= len(row.anchor) + len(row.text.encode()) + 2
        if room < 0:
            break
        shown.append(row)
    project.record.show(path, document.version, [(first, first + len(shown) - 1)] if shown else [])
    notices = [document.charset.notice] if document.is_legacy else []
    if cut := next((row.line for row in shown if len(row.text) > width), None):
        alone = f"{wording.argument('offset', cut)} {wording.argument('limit', 1)}"
        remedy = "grep shows the text around a match" if len(shown) == 1 else f"{alone} shows more"
        notices.append(f"line {cut} is cut; {remedy}")
    return Page(shown, total, tuple(notices))


TOOL = Tool(
    name="read",
    description="Read a text file as LINE#ID|text rows.",
    arguments=ReadArguments,
    effect="read",
    run=run,
    positional=("file_path",),
    examples=("app.py --offset 100 --limit 40",),
)
