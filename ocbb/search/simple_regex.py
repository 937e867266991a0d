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
_IGNORE_CASE = "(?i)"
_LONGEST = 400  # a longer pattern might be past ripgrep's limits on nesting and size


def of(query: Query) -> Query | None:
    """Return the query with a leading `(?i)` turned into its option, or None if its regex is not simple."""
    if query.multiline or len(query.pattern) > _LONGEST:
        return None
    if not query.literal and query.pattern.startswith(_IGNORE_CASE):
        query = query._replace(pattern=query.pattern.removeprefix(_IGNORE_CASE), ignore_case=True)
    return query if _SIMPLE.fullmatch(query.regex) else None


def without_word_edges(query: Query) -> Query | None:
    """Return a query that matches at least the same lines, if the regex is simple and has `\\b` or `\\B`."""
    simple = of(query)
    if simple is None:
        return None
    loose = re.sub(r"\\.", lambda escape: "" if escape[0] in (r"\b", r"\B") else escape[0], simple.regex)
    return simple._replace(pattern=loose) if loose != simple.regex else None
