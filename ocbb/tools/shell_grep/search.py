"""Running `ocbb grep` on files."""

import functools
import sys

from msgspec import structs

from ocbb.core.context import Context, Result
from ocbb.errors import OcbbError, plural
from ocbb.search.query import Query
from ocbb.tools import grep, paging, searching
from ocbb.tools.shell_grep import ShellGrepArguments, patterns
from ocbb.tools.shell_grep.files import FileFilter
from ocbb.tools.shell_grep.printing import Printer
from ocbb.tools.shell_grep.selection import Selection


def run(arguments: ShellGrepArguments, context: Context) -> Result:
    """Search and print. The result's `failed` says that some path could not be searched or shown."""
    query = Query("^") if arguments.files else patterns.query(arguments, context)
    files = FileFilter(arguments)
    selection = Selection(arguments, context, query, files)
    if _suits_grep_tool(arguments) and not files.narrows:
        changes = {"pattern": query.pattern, "ignore_case": query.ignore_case, "literal": False, "include": files.globs}
        mode = arguments.output_mode or "content"
        result = grep.run(structs.replace(arguments.for_grep_tool(), output_mode=mode, **changes), context)
    elif arguments.shows_definitions:
        raise OcbbError(
            "--labels and --output-mode definitions give one page of anchored rows. "
            "Beside them, use only options about the pattern, -g, -t, -u and -C."
        )
    else:
        result = _search(arguments, context, query, selection)
    is_unreadable = any("permission denied" in warning.lower() for warning in result.warnings)
    failed = bool(selection.scope.problems or is_unreadable or result.data.get("failed"))
    if arguments.quiet:
        result, failed = result._replace(text="", footer="", warnings=()), failed and not result.found
    elif result.data.get("next_offset") and not arguments.shows_definitions:
        result = result.with_footer("[--all prints every line]")
    return result._replace(data={**result.data, "failed": failed})


def _suits_grep_tool(arguments: ShellGrepArguments) -> bool:
    """Whether the `grep` tool prints what is asked for. It stops searching once its page is full."""
    has_own_layout = arguments.no_heading or arguments.no_filename or arguments.null
    has_even_context = arguments.lines_before == arguments.lines_after == arguments.context
    selects_otherwise = arguments.all or arguments.invert_match or arguments.max_count is not None
    return arguments.shows_anchors and has_even_context and not has_own_layout and not selects_otherwise


def _search(arguments: ShellGrepArguments, context: Context, query: Query, selection: Selection) -> Result:
    is_one_file = len(arguments.paths) == 1 and not selection.scope.branches
    printer = Printer(arguments, context, is_one_file=is_one_file)
    wants_matches = arguments.count_matches or arguments.only_matching
    page_size = paging.HITS_PER_PAGE if arguments.shows_anchors and not arguments.all else sys.maxsize
    page = slice(arguments.offset, arguments.offset + (arguments.head_limit or page_size))
    if arguments.lists_names or arguments.quiet:
        total, unit = _print_names(arguments, selection, printer, page), "file"
    elif wants_matches and not arguments.invert_match:
        total = _print_matches(arguments, query, selection, printer, page)
        unit = "file" if arguments.lists_counts else "matching line"
    elif arguments.lists_counts:
        total, unit = len(selection.counts), "file"
        for name, count in list(selection.counts.items())[page]:
            printer.count(name, count)
    else:
        total, unit = sum(selection.counts.values()), "matching line"
        parts = paging.parts(selection.counts, page)
        for name, hits in selection.hits(parts).items():
            context.cancel.check()
            printer.lines(name, functools.partial(selection.lines, name, parts[name], hits))
    if total:
        data = {"files": printer.data, "failed": bool(printer.failures)}
        result = paging.page(printer.rows, data, page.start, len(range(total)[page]), total, plural(total, unit))
        if arguments.null and arguments.lists_names:
            result = result._replace(text="".join(f"{name}\0" for name in printer.rows) + result.footer)
    else:
        result = paging.no_matches("No matches." + grep.advice(query))
    return result._replace(warnings=[*printer.failures, *searching.skipped(selection.finder.ripgrep.warnings)])


def _print_names(arguments: ShellGrepArguments, selection: Selection, printer: Printer, page: slice) -> int:
    """Print a page of file names, and return how many there are in all."""
    if arguments.files:
        names = selection.names()
    else:
        names = selection.names_without_match() if arguments.files_without_match else list(selection.counts)
    for name in names[page]:
        printer.name(name)
    return len(names)


def _print_matches(
    arguments: ShellGrepArguments, query: Query, selection: Selection, printer: Printer, page: slice
) -> int:
    """Print the matched texts of a page of lines, or their number in a page of files. Return the total of those."""
    from ocbb.tools.shell_grep import matched_text

    counts = selection.counts
    if arguments.lists_counts:
        parts = {name: slice(0, counts[name]) for name in list(counts)[page]}
    elif arguments.lines_before or arguments.lines_after:
        raise OcbbError("-o prints no context. Leave out either -o, or -A, -B and -C.")
    else:
        parts = paging.parts(counts, page)
    found = matched_text.find(selection.finder.ripgrep, query, list(parts))
    for name, hits in selection.hits(parts).items():
        lines = selection.lines(name, parts[name], hits)
        texts = [(line, text) for line, text in found.get(name, ()) if line in lines]
        if arguments.lists_counts:
            printer.count(name, len(texts))
        else:
            printer.matched_texts(name, texts)
    return len(counts) if arguments.lists_counts else sum(counts.values())
