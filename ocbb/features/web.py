"""What the web tools share: the addresses that they accept, and bounded text."""

import re

from ocbb.errors import OcbbError

_LONGEST = 8000


def address(url: str) -> str:
    """Check and normalize an http or https address. Permission rules are matched against this form."""
    import httpx

    url = url.strip()
    refusal = OcbbError(f"{url[:200]!r} is not a web address. Give a whole one that starts with http:// or https://.")
    # Browsers read a backslash as a slash, and so can see another host than a rule does.
    if len(url) > _LONGEST or not re.fullmatch(r"(?i)https?://[^/?#\\\s]+(?:[/?#].*)?", url):
        raise refusal
    try:
        parsed = httpx.URL(url)
    except (httpx.InvalidURL, UnicodeError) as error:
        raise refusal from error
    if parsed.userinfo:
        raise OcbbError("The address holds a user name or a password. Give it without them.")
    if not parsed.host or "%" in parsed.host or (parsed.port or 0) > 65535:
        raise refusal
    return str(parsed.copy_with(raw_path=parsed.raw_path))


def head(text: str, size: int) -> str:
    """Return as much of the text as fits in `size` bytes."""
    return text[:size].encode(errors="replace")[:size].decode(errors="ignore")
