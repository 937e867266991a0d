"""The `code_search` tool, which finds the definitions that fit a question or a bug report."""

from typing import Annotated

from msgspec import Meta

from ocbb.core.context import Context, Result
from ocbb.core.tool import VERBATIM, Arguments, Tool
from ocbb.errors import OcbbError
from ocbb.tools import paging

MAX_QUERY = 50_000


class CodeSearchArguments(Arguments, frozen=True):
    query: Annotated[str, VERBATIM, Meta(description="Words, a name, a traceback or a whole bug report")]
    path: str | tuple[str, ...] = ""


def run(arguments: CodeSearchArguments, context: Context) -> Result:
    from ocbb.ranking import paths, question, ranker
    from ocbb.tools import code_search_page, searching

    if len(arguments.query) > MAX_QUERY:
        raise OcbbError(f"The query is over the limit of {MAX_QUERY:,} characters. Keep the part that matters.")
    asked = question.parse(arguments.query)
    if not (asked.needles or asked.names or asked.frames):
        raise OcbbError("The query has no word to search for. Describe the code, or use grep for exact text.")
    given = [arguments.path] if isinstance(arguments.path, str) else arguments.path
    scope = searching.scope(context, given, [], contents=True)._replace(suffixes=paths.SOURCE_SUFFIXES)
    finder = searching.finder(context)
    ranking = ranker.rank(asked, finder, scope)
    if ranking.matches:
        result = code_search_page.render(context, ranking)
    else:
        result = paging.no_matches("No source code matches. Try other words, or grep, which covers every text file.")
    return result._replace(warnings=searching.skipped(finder.ripgrep.warnings))


TOOL = Tool(
    name="code_search",
    description="Start here when you don't know the code's name. Gives the best definitions as ANCHOR|text rows.",
    arguments=CodeSearchArguments,
    effect="read",
    run=run,
    uses_index=True,
    positional=("query", "path"),
    examples=("'where are failed requests retried'", "'ValueError: invalid port number' src"),
)
