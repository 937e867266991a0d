import contextlib
import json
import threading

import pytest

from ocbb import registry
from ocbb.core.context import Context
from ocbb.errors import CancelledError, OcbbError
from ocbb.features.firecrawl import client
from ocbb.process import Cancel
from tests.support.servers import configure
from tests.support.site import Site

KEY = "fc-only-for-tests"
PAGE = "https://docs.example/a"


def ok(**fields):
    return json.dumps({"success": True, **fields})


def failure(status, error, **headers):
    return status, headers, json.dumps({"success": False, "error": error})


@pytest.fixture
def service(box, monkeypatch):
    """Set `replies`; the last one is repeated."""

    def answer(*_):
        reply = site.replies.pop(0) if site.replies[1:] else site.replies[0]
        return reply() if callable(reply) else reply

    with contextlib.closing(Site(answer)) as site, contextlib.closing(box.project):
        for name, value in {"FIRECRAWL_API_KEY": f"{KEY}\n", "FIRECRAWL_API_URL": site.url, "NO_PROXY": "*"}.items():
            monkeypatch.setenv(name, value)
        yield site


@pytest.fixture
def waits(monkeypatch):
    """The pauses between attempts, which are noted instead of taken."""
    noted, real = [], client._wait
    monkeypatch.setattr(client, "_wait", lambda state: noted.append(real(state)) or 0)
    return noted


def test_the_tools_exist_only_with_a_key(box, home, service, monkeypatch):
    configure(home, team="full")
    assert "firecrawl_map" in registry.offered(box.project.config, in_host=False)
    monkeypatch.delenv("FIRECRAWL_API_KEY")
    assert "firecrawl_map" not in registry.offered(box.project.config, in_host=False)
    assert "firecrawl" not in box.cli("tool", "list").stdout
    assert "FIRECRAWL_API_KEY is not set" in box.cli("tool", "firecrawl_search", "x").stderr


def test_search(box, service):
    service.replies = [ok(data={"web": [{"url": PAGE, "title": "Tí\ntle", "description": "About", "position": 1}]})]
    assert box.cli("tool", "firecrawl_search", 'é "$(x)"').stdout == f"Tí tle\n{PAGE}\nAbout\n"
    path, headers, body = service.requests[0]
    assert (path, headers["authorization"]) == ("/v2/search", f"Bearer {KEY}")
    assert json.loads(body) == {"query": 'é "$(x)"', "limit": 5, "timeout": 50_000}
    for data in ({}, {"web": []}):
        service.replies = [ok(data=data, warning="No search results found")]
        result = box.call("firecrawl_search", query="x")
        assert not result.found and result.warnings == ["No search results found"]


def test_a_long_page_comes_in_pieces_for_one_request(box, service):
    text = "".join(f"row {number} é😀\n" for number in range(5000))
    service.replies = [ok(data={"markdown": text, "metadata": {"title": ["T"], "statusCode": 200, "error": None}})]
    pieces, offset = [], 0
    while offset is not None:
        result = box.call("firecrawl_scrape", url=PAGE, offset=offset)
        pieces.append(result.data["content"])
        offset = result.data["next_offset"]
    assert "".join(pieces) == text and len(pieces) > 3 and len(service.requests) == 1
    assert json.loads(service.requests[0][2])["formats"] == ["markdown"]


def test_map(box, service):
    service.replies = [ok(links=[{"url": PAGE, "title": "A"}, {"url": f"{PAGE}/b"}])]
    text = box.text("firecrawl_map", url=PAGE, limit=2, search="b")
    assert text == f"{PAGE} A\n{PAGE}/b\nWarning: the limit of 2 was reached; there may be more"
    service.replies = [ok(links=[])]
    assert not box.call("firecrawl_map", url=PAGE).found


@pytest.mark.parametrize(
    ("reply", "words", "requests"),
    [
        (failure(401, f"Unauthorized: Invalid token {KEY}"), "Check FIRECRAWL_API_KEY", 1),
        (failure(402, "Insufficient credits"), "no credits left", 1),
        ((400, {}, '{"success": false, "error": "Bad Request", "details": [{"path": ["url"]}]}'), '["url"]', 1),
        (failure(429, "Rate limit exceeded", **{"Retry-After": "3600"}), "Try again in 3600 s", 1),
        (failure(429, "Concurrency limit reached"), "Concurrency limit", 4),
        ((502, {}, "<html>Bad gateway"), "HTTP 502", 4),
        (failure(200, "DNS resolution failed"), "DNS resolution failed", 1),
        ((302, {"location": "/elsewhere"}, ""), "HTTP 302", 1),
        ("", "the reply is empty", 1),
        (ok(), "not what its API describes", 1),
        (ok(data={}), "sent no markdown", 1),
        (ok(data={"markdown": "Oops", "metadata": {"statusCode": 404, "error": "Not Found"}}), "answered HTTP 404", 1),
        ((200, {"content-length": "999"}, "{"), "could not be reached", 1),
    ],
)
def test_a_failure_is_never_an_empty_result(box, service, waits, reply, words, requests):
    service.replies = [reply]
    message = box.refused("firecrawl_scrape", url=PAGE)
    assert words in message and KEY not in message and len(service.requests) == requests


def test_retry_after_is_obeyed(box, service, waits):
    service.replies = [failure(429, "x", **{"Retry-After": "7"}), failure(503, "x"), ok(data={"markdown": "Hello"})]
    assert box.text("firecrawl_scrape", url=PAGE) == f"<{PAGE}>\n\nHello"
    assert waits[0] == 7 and 0 < waits[1] < 1


def test_nothing_is_sent_for_a_bad_or_refused_request(box, service, monkeypatch):
    for url in ("", "example.com", "ftp://a.example", "http://", "http://a.example\\@b.example", "http://a.example:x"):
        assert "not a web address" in box.refused("firecrawl_scrape", url=url)
    assert "password" in box.refused("firecrawl_map", url="https://me:pw@a.example")
    assert "some text" in box.refused("firecrawl_search", query=" ")

    def refuse(permission, subject):
        raise OcbbError(f"{permission} {subject}")

    monkeypatch.setattr(box.access, "web", refuse)
    assert box.refused("firecrawl_search", query="q") == "websearch q"
    assert box.refused("firecrawl_map", url="HTTPS://A.Example:443/x/../y") == "webfetch https://a.example/y"
    assert not service.requests


def test_a_call_can_be_cancelled_while_it_waits(box, service):
    cancel, release = Cancel(), threading.Event()
    service.replies = [lambda: (cancel.set(), release.wait(60), "")[-1]]
    with pytest.raises(CancelledError):
        registry.named("firecrawl_search").call({"query": "x"}, Context(box.project, box.access, cancel))
    release.set()
