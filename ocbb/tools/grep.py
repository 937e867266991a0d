"""The `grep` tool, which searches the contents of files."""

import itertools
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta

from ocbb import wording
from ocbb.core.context import Context, Result
from ocbb.core.tool import UNADVERTISED, VERBATIM, Arguments, Count, Tool
from ocbb.errors import OcbbError, plural
from ocbb.tools import paging, translations
from ocbb.workspace import printable

if TYPE_CHECKING:
    from ocbb.search.finder import Finder, Matches
    from ocbb.search.query import Query
    from ocbb.search.scope import Scope

_PAGE_SIZES = {
    "content": paging.HITS_PER_PAGE,
    "definitions": paging.HITS_PER_PAGE,
    "files_with_matches": paging.FILES_PER_PAGE,
    "count": paging.FILES_PER_PAGE,
}


class GrepArguments(Arguments, frozen=True):
    pattern: Annotated[str | tuple[str, ...], VERBATIM, Meta(description="Rust regex")]
    path: Annotated[str | tuple[str, ...], Meta(description="Files or directories")] = ""
    include: Annotated[str | tuple[str, ...], Meta(description="Glob like *.{ts,tsx}; ! excludes")] = ""
    output_mode: Annotated[
        Literal["", "content", "definitions", "files_with_matches", "count"],
        Meta(extra_json_schema={"advertised": ["content", "definitions", "files_with_matches", "count"]}),
    ] = ""
    context: Annotated[int, Meta(ge=0, le=500)] = 0
    ignore_case: bool = False
    literal: bool = False
    multiline: bool = False
    no_ignore: bool = False
    head_limit: Annotated[Count, UNADVERTISED] = 0
    offset: Count = 0
    labels: Annotated[bool, UNADVERTISED] = False  # a model always gets them

    translate = staticmethod(translations.grep_options)


def run(arguments: GrepArguments, context: Context) -> Result:
    from ocbb.search.query import Query
    from ocbb.tools import searching

    patterns = listed(arguments.pattern)
    if not patterns or not all(patterns):
        raise OcbbError("The pattern is empty. To match every line, use ^.")
    query = Query.any_of(
        patterns, ignore_case=arguments.ignore_case, literal=arguments.literal, multiline=arguments.multiline
    )
    globs = listed(arguments.include)
    scope = searching.scope(context, listed(arguments.path), globs, contents=True)
    scope = scope._replace(no_ignore=arguments.no_ignore)
    finder = searching.finder(context, has_no_ignore=True)
    mode = _mode(arguments, context)
    shows_lines, default = mode in ("content", "definitions"), _PAGE_SIZES[mode]
    most = min(arguments.head_limit or paging.longest(context, default), paging.MAX_ROWS)
    stop = arguments.offset + most
    matches = finder.matches(
        query,
        scope,
        files=stop if mode == "files_with_matches" else None,
        lines=stop if shows_lines else None,
        spare=0 if arguments.head_limit else most - default,
    )
    if not arguments.head_limit:
        total = sum(matches.counts.values()) if shows_lines else len(matches.counts)
        size = paging.size(context, default, total - arguments.offset) if matches.complete else default
        stop = arguments.offset + size
    if not matches.counts:
        by_name = scope._replace(withheld=None, reports_omissions=False)
        empty = any(globs) and not finder.newest(by_name, 1)[1]
        headline = f"No file matches {wording.argument('include')} {','.join(globs)!r}." if empty else "No matches."
        headline += advice(query)
        result = paging.no_matches(headline)
    elif shows_lines:
        result = _content(arguments, context, finder, query, scope, matches, stop)
    else:
        result = _files(arguments, matches, stop)
    return result._replace(warnings=searching.skipped(finder.ripgrep.warnings))


def advice(query: "Query") -> str:
    """Return a hint for a pattern that found nothing and is written for grep's basic syntax."""
    is_basic = not query.literal and "\\|" in query.pattern.replace("\\\\", "")
    return " \\| matches a literal bar; for alternatives, write a|b." if is_basic else ""


def _mode(arguments: GrepArguments, context: Context) -> str:
    """Return the output mode. By default a model gets the lines, which it would otherwise ask for next."""
    mode = arguments.output_mode or ("content" if context.for_model else "files_with_matches")
    return "content" if mode == "files_with_matches" and (arguments.context or arguments.labels) else mode


def listed(value: str | tuple[str, ...]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else value


def _summary(matches: "Matches") -> str:
    return f"{plural(sum(matches.counts.values()), 'matching line')} in {plural(len(matches.counts), 'file')}"


def _files(arguments: GrepArguments, matches: "Matches", stop: int) -> Result:
    """Build the reply that lists the matching files, with their counts in `count` mode."""
    counting = arguments.output_mode == "count"
    on_page = itertools.islice(matches.counts.items(), arguments.offset, stop)
    chosen = [(printable(name), count) for name, count in on_page]
    rows = paging.fit(f"{name}: {count}" if counting else name for name, count in chosen)
    data = {"files": [{"path": name, "count": count} for name, count in chosen[: len(rows)]]}
    total = len(matches.counts)
    result = paging.page(rows, data, arguments.offset, len(rows), total, plural(total, "file"), matches.complete)
    if counting:
        totals = {**result.data, "matching_lines": sum(matches.counts.values())}
        return result.with_footer(f"Total: {_summary(matches)}")._replace(data=totals)
    return result


def _content(
    arguments: GrepArguments,
    context: Context,
    finder: "Finder",
    query: "Query",
    scope: "Scope",
    matches: "Matches",
    stop: int,
) -> Result:
    """Build the reply that shows the matching lines from the offset up to `stop`, with their anchors."""
    from ocbb.tools import hit_files, hits

    wanted = paging.parts(matches.counts, slice(arguments.offset, stop))
    found = matches.hits
    if missing := [name for name in wanted if name not in found]:
        found = found | finder.ripgrep.hits(query, missing, max(part.stop for part in wanted.values()), light=True)
    on_page = {name: found[name] for name in wanted if name in found}
    loaded = hit_files.load(context, scope, on_page)
    chosen = []
    for name, searched in on_page.items():
        if own := hit_files.hits_as_shown(finder.ripgrep, query, name, searched, loaded.get(name)):
            chosen += [hits.Hit(name, line, line, column) for line, column in own.take(wanted[name])]
    total = sum(matches.counts.values())
    if context.for_model or arguments.labels or arguments.output_mode == "definitions":
        from ocbb.tools import enclosing

        enclosing.attach(chosen, loaded, context.cancel)
        if arguments.output_mode == "definitions":
            enclosing.mark_whole_definitions(chosen, loaded)
        elif context.for_model and not arguments.context and len(chosen) == total:
            enclosing.mark_likely_definitions(chosen)
    listing = hits.render(context, chosen, arguments.context, loaded)
    data = {"files": listing.data}
    return paging.page(listing.rows, data, arguments.offset, listing.shown, total, _summary(matches), matches.complete)


TOOL = Tool(
    name="grep",
    description="Search file contents. Hits are ANCHOR|text rows, editable with no read. "
    "output_mode definitions adds the function around a hit.",
    arguments=GrepArguments,
    effect="read",
    run=run,
    uses_index=True,
    positional=("pattern", "path"),
    examples=(
        "-i todo src --output-mode content",
        "-F -e '--force' -g '*.sh' -C 2",
        "'def main' --output-mode definitions",
    ),
)
