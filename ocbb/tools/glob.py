"""The `glob` tool, which lists files by name."""

from typing import Annotated

from msgspec import Meta

from ocbb.core.context import Context, Result
from ocbb.core.tool import UNADVERTISED, Arguments, Count, Tool
from ocbb.errors import OcbbError, plural
from ocbb.tools import paging, translations
from ocbb.workspace import printable


class GlobArguments(Arguments, frozen=True):
    pattern: Annotated[str, Meta(description="Like *.py (any depth) or src/**/*.ts")]
    path: Annotated[str, Meta(description="Directory")] = ""
    no_ignore: bool = False
    head_limit: Annotated[Count, UNADVERTISED] = 0
    offset: Count = 0

    translate = staticmethod(translations.several_patterns)


def run(arguments: GlobArguments, context: Context) -> Result:
    from ocbb.tools import searching

    if not arguments.pattern:
        raise OcbbError("The pattern is empty. To list every file, use *.")
    scope = searching.scope(context, [arguments.path], [arguments.pattern], contents=False)
    scope = scope._replace(no_ignore=arguments.no_ignore)
    finder = searching.finder(context, has_no_ignore=True)
    offset, limit = arguments.offset, arguments.head_limit
    names, total = finder.newest(scope, offset + (limit or paging.longest(context, paging.FILES_PER_PAGE)))
    if total:
        stop = offset + (limit or paging.size(context, paging.FILES_PER_PAGE, total - offset))
        rows = paging.fit(map(printable, names[offset:stop]))
        data = {"files": [{"path": row} for row in rows]}
        result = paging.page(rows, data, offset, len(rows), total, plural(total, "file"))
    else:
        result = paging.no_matches("No files match.")
    return result._replace(warnings=searching.skipped(finder.ripgrep.warnings))


TOOL = Tool(
    name="glob",
    description="List files by name pattern, newest first.",
    arguments=GlobArguments,
    effect="read",
    run=run,
    uses_index=True,
    positional=("pattern", "path"),
    examples=("'**/*.{ts,tsx}' src",),
)
