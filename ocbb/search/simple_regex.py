"""Recognising the regexes that mean the same on ASCII text in every engine that a search may use.

Those engines are ripgrep's, with and without Unicode, and RE2. Syntax that is not listed here does not count as simple,
and that includes everything which ripgrep might refuse.
"""

import re

from ocbb.search.query import Query

_ESCAPE = r"\\[!-/:-;=?@\[-`{-~t]"  # punctuation or a tab, but for the word edges \< and \>
_SHORTHAND = r"\\[wWdDsS]"
# Inside brackets, `&&`, `--` and `~~` are set operations to ripgrep, and `[` starts a nested class.
_MEMBER = rf"(?: [a-z]-[a-z] | [A-Z]-[A-Z] | \d-\d | {_SHORTHAND} | {_ESCAPE} | (?!&&|~~|[-\[\]\\])[ -~] )"
_SIMPLE = re.compile(
    rf"""(?:
        (?: {_ESCAPE} | {_SHORTHAND} | \[ \^?+ (?!:) {_MEMBER}+ -? \] | (?![\\+*?()|\[\]{{}}^$]) [ -~] )
        (?: (?: [*+?] | \{{ \d\d? (?: , \d?\d? )? \}} ) \?? )?
      | \) (?: [*+?] \?? )?
      | \( (?: \?: )? | \\[bB] | [|^$]
    )*""",
    re.VERBOSE | re.ASCII,
)
_TOKEN = re.compile(
    rf"""(?P<edge> \\[bB] )
      | (?P<wide> {_SHORTHAND} | \. | \[ (?: \\. | [^\]\\] )* \] )
      | (?P<folding> [kKsS] )  # the letters that the Kelvin sign and the long s fold to
      | \\.""",
    re.VERBOSE,
)
_NOT_ASCII = r"[\xc2-\xf4][\x80-\xbf]+"  # one such character in UTF-8
_IGNORE_CASE = "(?i)"
_LONGEST = 400  # a longer pattern might be past ripgrep's limits on nesting and size


def of(query: Query) -> Query | None:
    """Return the query with a leading `(?i)` turned into its option, or None if its regex is not simple."""
    if query.multiline or len(query.pattern) > _LONGEST:
        return None
    if not query.literal and query.pattern.startswith(_IGNORE_CASE):
        query = query._replace(pattern=query.pattern.removeprefix(_IGNORE_CASE), ignore_case=True)
    return query if _SIMPLE.fullmatch(query.regex) else None


def for_bytes(query: Query) -> Query | None:
    """Return a query that needs no Unicode and matches at least the same lines, or None if the regex is not simple.

    Word edges are dropped, and whatever could match a character beyond ASCII matches all of them.
    """
    simple = of(query)
    if simple is None:
        return None

    def loosened(token: re.Match[str]) -> str:
        if token["edge"]:
            return ""
        is_wide = token["wide"] or (simple.ignore_case and token["folding"])
        return f"(?:{token[0]}|{_NOT_ASCII})" if is_wide else token[0]

    return simple._replace(pattern=_TOKEN.sub(loosened, simple.regex), literal=False)
