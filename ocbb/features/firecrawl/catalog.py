"""The Firecrawl tools."""

from typing import Annotated, Literal

from msgspec import Meta

from ocbb import invocation
from ocbb.core.tool import Tool
from ocbb.tools.arguments import Arguments, Count

KEY = "FIRECRAWL_API_KEY"


class Search(Arguments, frozen=True):
    query: str
    limit: Annotated[int, Meta(ge=0, le=100)] = 0


class Scrape(Arguments, frozen=True):
    url: str
    format: Literal["markdown", "html", "links"] = "markdown"
    offset: Count = 0


class Map(Arguments, frozen=True):
    url: str
    search: Annotated[str, Meta(description="Words to rank by")] = ""
    limit: Annotated[int, Meta(ge=0, le=5000)] = 0
    offset: Count = 0


def available() -> bool:
    return bool(invocation.environ().get(KEY, "").strip())


TOOLS = (
    Tool(
        "firecrawl_search",
        "Search the web.",
        Search,
        "network",
        "features.firecrawl.research:search",
        ("query",),
        ("'httpx timeouts' --limit 3",),
    ),
    Tool(
        "firecrawl_scrape",
        "Fetch a public page's main content, after its JavaScript has run.",
        Scrape,
        "network",
        "features.firecrawl.research:scrape",
        ("url",),
        ("https://example.com",),
    ),
    Tool(
        "firecrawl_map",
        "List a site's URLs.",
        Map,
        "network",
        "features.firecrawl.research:site_map",
        ("url",),
        ("https://example.com --search install",),
    ),
)
