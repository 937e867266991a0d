"""The `firecrawl_search`, `firecrawl_scrape` and `firecrawl_map` tools."""

import msgspec

from ocbb.core.context import Context, Result
from ocbb.errors import OcbbError, plural
from ocbb.features import web
from ocbb.features.firecrawl import ScrapeArguments, SiteMapArguments, WebSearchArguments
from ocbb.features.firecrawl.client import FirecrawlClient
from ocbb.tools import paging

_RESULTS, _LINKS = 5, 100
_LONGEST_QUERY = 500
_PAGE = 20_000  # bytes of a scraped page in one reply
_SUMMARY = 400


class _Link(msgspec.Struct):
    url: str
    title: str | None = None
    description: str | None = None


class _Sources(msgspec.Struct):
    web: list[_Link] | None = None  # left out when nothing was found


class _Searched(msgspec.Struct):
    data: _Sources
    warning: str | None = None


class _Metadata(msgspec.Struct, rename="camel"):
    title: str | list[str] | None = None
    url: str | None = None  # after redirects
    status_code: int | None = None
    error: str | None = None


class _Document(msgspec.Struct):
    markdown: str | None = None
    html: str | None = None
    links: list[str] | None = None
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)
    warning: str | None = None


class _Scraped(msgspec.Struct):
    data: _Document


class _Mapped(msgspec.Struct):
    links: list[_Link | str]
    warning: str | None = None


def search(arguments: WebSearchArguments, context: Context) -> Result:
    if not 0 < len(query := arguments.query.strip()) <= _LONGEST_QUERY:
        raise OcbbError(f"The query must hold some text, and at most {_LONGEST_QUERY} characters.")
    context.access.web("websearch", query)
    body = {"query": query, "limit": arguments.limit or _RESULTS}
    reply = context.project.part(FirecrawlClient).post("search", body, _Searched, context.cancel)
    links = reply.data.web or []
    rows = paging.fit(
        "\n".join(filter(None, [_line(link.title), link.url, _line(link.description)])) + "\n" for link in links
    )
    warnings = _warnings(reply.warning, len(rows) < len(links) and f"only {len(rows)} of {len(links)} results fit")
    text = "\n".join(rows).rstrip() or "Firecrawl found nothing."
    return Result(text, {"results": msgspec.to_builtins(links)}, bool(links), warnings)


def scrape(arguments: ScrapeArguments, context: Context) -> Result:
    context.access.web("webfetch", url := web.address(arguments.url))
    body = {"url": url, "formats": [arguments.format]}
    client, offset = context.project.part(FirecrawlClient), arguments.offset
    page = client.post("scrape", body, _Scraped, context.cancel, again=bool(offset)).data
    about, content = page.metadata, getattr(page, arguments.format)
    text = "\n".join(content) if isinstance(content, list) else content or ""
    if about.url and about.url != url:
        context.access.web("webfetch", about.url)
    # The service reports success whenever it got an answer, even if that answer was the site's error page.
    if (about.status_code or 0) >= 400:
        raise OcbbError(f"{url} answered HTTP {about.status_code}. {_line(about.error)}\n{_line(text)}".rstrip())
    if content is None:
        raise OcbbError(
            f"Firecrawl sent no {arguments.format} for {url}. {_line(about.error or page.warning)}".rstrip()
        )
    warnings = _warnings(page.warning, about.error)
    if not text.strip():
        return Result(f"The page has no {arguments.format} content.", {"url": url}, False, warnings)
    room = paging.size(context, _PAGE, len(text[offset:].encode(errors="replace")))
    piece = web.head(text[offset : offset + room], room)
    title = about.title[0] if isinstance(about.title, list) and about.title else about.title or ""
    rows = [f"{_line(str(title))} <{about.url or url}>".lstrip(), "", piece]
    data = {"url": about.url or url, "title": title, "content": piece}
    result = paging.page(rows, data, offset, len(piece), len(text), plural(len(text), "character"))
    return result._replace(warnings=warnings)


def site_map(arguments: SiteMapArguments, context: Context) -> Result:
    context.access.web("webfetch", url := web.address(arguments.url))
    limit, offset = arguments.limit or _LINKS, arguments.offset
    body = {"url": url, "limit": limit} | ({"search": arguments.search} if arguments.search else {})
    reply = context.project.part(FirecrawlClient).post("map", body, _Mapped, context.cancel, again=bool(offset))
    links = [_Link(link) if isinstance(link, str) else link for link in reply.links]
    warnings = _warnings(reply.warning, len(links) >= limit and f"the limit of {limit} was reached; there may be more")
    if not links:
        return Result("Firecrawl found no pages.", {"links": []}, False, warnings)
    remaining = [f"{link.url[:2000]} {_line(link.title)}".rstrip() for link in links[offset:]]
    rows = paging.fit(remaining, paging.size(context, _PAGE, sum(len(row.encode()) + 1 for row in remaining)))
    data = {"links": msgspec.to_builtins(links[offset : offset + len(rows)])}
    result = paging.page(rows, data, offset, len(rows), len(links), plural(len(links), "page"))
    return result._replace(warnings=warnings)


def _line(text: str | None) -> str:
    return " ".join((text or "")[:_SUMMARY].split())


def _warnings(*texts: str | bool | None) -> list[str]:
    return [_line(text) for text in texts if isinstance(text, str) and text]
