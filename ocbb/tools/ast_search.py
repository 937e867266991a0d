"""The `ast_grep_search` tool."""

from ocbb.core.context import Context, Result
from ocbb.errors import plural
from ocbb.search import languages, pattern, structural
from ocbb.search.astgrep import AstGrep
from ocbb.tools import hits, searching
from ocbb.tools.arguments import AstSearch


def run(arguments: AstSearch, context: Context) -> Result:
    language = languages.named(arguments.lang)
    scope = searching.scope(context, arguments.paths, arguments.globs, contents=True)
    astgrep, finder = AstGrep(context.workspace.root, context.cancel), searching.finder(context)
    search = structural.Search(astgrep, arguments.pattern, arguments.rule, language)
    matches = search.matches(search.files(finder, scope))
    remarks = search.remarks(found=bool(matches))
    if matches:
        stop = arguments.offset + min(arguments.head_limit or searching.HITS_PER_PAGE, searching.MAX_ROWS)
        shown = matches[arguments.offset : stop]
        chosen = [hits.Hit(match.file, match.first_line, match.last_line, match.column) for match in shown]
        listing = hits.render(context, chosen, arguments.context)
        summary = f"{plural(len(matches), 'match')} in {plural(len({match.file for match in matches}), 'file')}"
        data = {"files": listing.data}
        result = searching.page(listing.rows, data, arguments.offset, listing.shown, len(matches), summary)
    else:
        headline = f"No matches in {language.name} files.{pattern.advice(arguments.pattern)}"
        result = searching.nothing(headline)
    return result._replace(warnings=[*remarks, *searching.skipped(finder.ripgrep.warnings | search.skipped)])
