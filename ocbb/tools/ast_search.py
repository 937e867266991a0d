"""The `ast_grep_search` tool, which searches code by its syntax tree."""

from typing import Annotated, Any

from msgspec import Meta

from ocbb.core.context import Context, Result
from ocbb.core.tool import UNADVERTISED, Arguments, Count, Tool
from ocbb.errors import plural
from ocbb.tools import paging


class AstSearchArguments(Arguments, frozen=True, kw_only=True):
    pattern: str = ""
    rule: Annotated[str | dict[str, Any], Meta(description="ast-grep YAML rule")] = ""
    lang: Annotated[str, Meta(description="python, typescript, go, ...")]
    paths: tuple[str, ...] = ()
    globs: Annotated[tuple[str, ...], Meta(description="! excludes")] = ()
    context: Annotated[int, Meta(ge=0, le=500), UNADVERTISED] = 0
    head_limit: Annotated[Count, UNADVERTISED] = 0
    offset: Count = 0


def run(arguments: AstSearchArguments, context: Context) -> Result:
    from ocbb import languages
    from ocbb.search import names, pattern, structural
    from ocbb.search.astgrep import AstGrep
    from ocbb.tools import hits, searching

    language = languages.named(arguments.lang)
    scope = searching.scope(context, arguments.paths, arguments.globs, contents=True)
    astgrep, finder = AstGrep(context.workspace.root, context.cancel), searching.finder(context)
    is_name = names.is_name(arguments.pattern, language)
    search = structural.Search(astgrep, arguments.pattern, arguments.rule, language, is_name=is_name)
    matches = search.matches(search.files(finder, scope))
    page = slice(
        arguments.offset, arguments.offset + min(arguments.head_limit or paging.HITS_PER_PAGE, paging.MAX_ROWS)
    )
    # A search can take seconds. In a file that was saved meanwhile, the matches may now be on other lines.
    if changed := set(filter(finder.ripgrep.may_have_changed, {match.file for match in matches[page]})):
        kept = [match for match in matches if match.file not in changed]
        matches = sorted([*kept, *search.matches(sorted(changed))], key=lambda match: match.file)
    remarks = search.remarks(found=bool(matches))
    if matches:
        shown = matches[page]
        chosen = [hits.Hit(match.file, match.first_line, match.last_line, match.column) for match in shown]
        listing = hits.render(context, chosen, arguments.context)
        summary = f"{plural(len(matches), 'match')} in {plural(len({match.file for match in matches}), 'file')}"
        data = {"files": listing.data}
        result = paging.page(listing.rows, data, arguments.offset, listing.shown, len(matches), summary)
    else:
        headline = f"No matches in {language.name} files.{pattern.advice(arguments.pattern)}"
        result = paging.no_matches(headline)
    return result._replace(warnings=[*remarks, *searching.skipped(finder.ripgrep.warnings | search.skipped)])


TOOL = Tool(
    name="ast_grep_search",
    description="Search code by syntax. The pattern is one whole node, not a regex: $A matches a node, "
    "$$$ any number, as in `log($A, $$$)`.",
    arguments=AstSearchArguments,
    effect="read",
    run=run,
    uses_index=True,
    positional=("pattern", "paths"),
    examples=("'print($$$)' --lang python src", "--rule '{kind: lambda, has: {kind: call}}' --lang python src"),
)
