"""The `glob` tool."""

from ocbb.core.context import Context, Result
from ocbb.errors import OcbbError, plural
from ocbb.tools import searching
from ocbb.tools.arguments import Glob
from ocbb.workspace import printable


def run(arguments: Glob, context: Context) -> Result:
    if not arguments.pattern:
        raise OcbbError("The pattern is empty. To list every file, use *.")
    scope = searching.scope(context, [arguments.path], [arguments.pattern], contents=False)
    scope = scope._replace(no_ignore=arguments.no_ignore)
    finder = searching.finder(context, has_no_ignore=True)
    names, total = finder.newest(scope, arguments.offset + (arguments.head_limit or searching.FILES_PER_PAGE))
    if total:
        rows = searching.fit(map(printable, names[arguments.offset :]))
        data = {"files": [{"path": row} for row in rows]}
        result = searching.page(rows, data, arguments.offset, len(rows), total, plural(total, "file"))
    else:
        result = searching.nothing("No files match.")
    return result._replace(warnings=searching.skipped(finder.ripgrep.warnings))
