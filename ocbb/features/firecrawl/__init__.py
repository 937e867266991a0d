"""The Firecrawl feature: web research through the Firecrawl service."""

from typing import Annotated, Literal

from msgspec import Meta

from ocbb import invocation
from ocbb.core.context import Context, Result
from ocbb.core.feature import Feature
from ocbb.core.tool import Arguments, Count, Tool

KEY = "FIRECRAWL_API_KEY"


class WebSearchArguments(Arguments, frozen=True):
    query: str
    limit: Annotated[int, Meta(ge=0, le=100)] = 0


class ScrapeArguments(Arguments, frozen=True):
    url: str
    format: Literal["markdown", "html", "links"] = "markdown"
    offset: Count = 0


class SiteMapArguments(Arguments, frozen=True):
    url: str
    search: Annotated[str, Meta(description="Words to rank by")] = ""
    limit: Annotated[int, Meta(ge=0, le=5000)] = 0
    offset: Count = 0


def has_key() -> bool:
    return bool(invocation.environ().get(KEY, "").strip())


def _firecrawl_search(arguments: WebSearchArguments, context: Context) -> Result:
    from ocbb.features.firecrawl.research import search

    return search(arguments, context)


def _firecrawl_scrape(arguments: ScrapeArguments, context: Context) -> Result:
    from ocbb.features.firecrawl.research import scrape

    return scrape(arguments, context)


def _firecrawl_map(arguments: SiteMapArguments, context: Context) -> Result:
    from ocbb.features.firecrawl.research import site_map

    return site_map(arguments, context)


FEATURE = Feature(
    tools=(
        Tool(
            name="firecrawl_search",
            description="Search the web.",
            arguments=WebSearchArguments,
            effect="network",
            run=_firecrawl_search,
            positional=("query",),
            examples=("'httpx timeouts' --limit 3",),
            fetches_only=True,
        ),
        Tool(
            name="firecrawl_scrape",
            description="Fetch a public page's main content, after its JavaScript has run.",
            arguments=ScrapeArguments,
            effect="network",
            run=_firecrawl_scrape,
            positional=("url",),
            examples=("https://example.com",),
            fetches_only=True,
        ),
        Tool(
            name="firecrawl_map",
            description="List a site's URLs.",
            arguments=SiteMapArguments,
            effect="network",
            run=_firecrawl_map,
            positional=("url",),
            examples=("https://example.com --search install",),
            fetches_only=True,
        ),
    ),
    is_available=has_key,
)
