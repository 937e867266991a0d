"""Telling a real syntax error from valid code that a parser rejects: dialects, templates and macros."""

import json
import os
import re

from ocbb import languages
from ocbb.languages import Language

_STRICT_JSON = re.compile(r"(\.ipynb|(^|/)(package|package-lock|composer)\.json)$")
_JSON_WITH_TRAILING_COMMAS = re.compile(
    r"\.jsonc$|(^|/)\.(vscode|devcontainer|zed)/|"
    r"(^|/)\.?([tj]sconfig|devcontainer|eslintrc|babelrc|deno|biome|turbo|opencode|ocbb|appsettings|launchSettings|"
    r"pyrightconfig|typedoc|tslint|settings|keybindings|wrangler)[^/]*$"
)
_STRING = r'"(?:[^"\\\n]|\\.)*"'
_JSON_COMMENT = re.compile(rf"({_STRING})|//.*|/\*(?s:.*?)\*/")
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])")
_TEMPLATE = re.compile(r"\{%[-+ ]|<%[-= ]|\{\{[-#/]|(?<![$=])\{\{ ?[.$]?\w[\w.]*(?: [^{}\n]*)?\}\}")
_NEWER_PYTHON = re.compile(
    r"""^\s*type\s+\w+\s*[=\[]|\b(def|class)\s+\w+\s*\[|^\s*except\*?\s[\w. ]+,|\b(r?[ft]|[ft]r)["']""", re.IGNORECASE
)
# Type parameter defaults and template strings, which ast-grep's grammar may not know either.
_NEWEST_PYTHON = re.compile(r"""\b(type|def|class)\s+\w+\s*\[[^\]]*=|\b(r?t|tr)["']""")
_NOT_BRACKETS = re.compile(rf"{_STRING}|'(?:[^'\\\n]|\\.[^'\n]*)'|//.*|/\*(?s:.*?)\*/")
_UNFINISHED_STATEMENT = re.compile(r"""\s+(return\b|[\w\s*.>\[\]-]*[\w\]] [-+|&]?= ).*[\w)\]"]\s*""")
# Valid code that ast-grep's grammars reject, by language.
_TYPESCRIPT_GAPS = (
    r"\bexport\s+type\s+\*|\bimport\s+(defer|source)\s|\bwith\s*\{|\baccessor\s|\busing\s+\w+\s+of\b"
    r"|[<,]\s*(in|out)\s+[A-Za-z]|\bimport\([^()]*\)[.>]|\}\s*>`|\bkeyof\s+readonly\b|^\s*<\w.*>\("
    r"|\bexport\s+default\s+function\s*\([^()]*\):"
)
_AMPERSAND_IN_JSX = r"(?<!&)&(?![&=]|#?\w+;)|&&[^<>{}()]*</"
_GRAMMAR_GAPS = {
    "typescript": _TYPESCRIPT_GAPS,
    "tsx": f"{_TYPESCRIPT_GAPS}|{_AMPERSAND_IN_JSX}",
    "javascript": f"{_TYPESCRIPT_GAPS}|{_AMPERSAND_IN_JSX}",
    "rust": r"\bsafe\s+(fn|static)\b|\bmacro(_rules!|\s+\w)|#\[cfg|\bstr!|~",
    "go": r"\bnew\(",
    "csharp": r"\bextension\s*[(<]|^#[:!]|\?[.\[][\w.\]]+\s*[-+?]*=[^=]|\ballows\s+ref\b",
    "kotlin": r"\bcontext\(|\b(interface|class|object)\b.*\{.*\}",
}


def grammars(path: str) -> list[Language]:
    """The grammars that a file of this name may be written in."""
    language = languages.of_file(path)
    # Browsers accept any HTML, while its grammar rejects even a bare `&`.
    if not language or language.name == "html" or path.endswith(language.unchecked_suffixes):
        return []
    if path.endswith(".h"):
        return [languages.named("c"), languages.named("cpp")]
    # Flow's type annotations are close to TypeScript's.
    return [language, languages.named("tsx")] if language.name == "javascript" else [language]


def is_json(path: str) -> bool:
    return path.endswith(languages.JSON_SUFFIXES)


def json_error(path: str, text: str, before: str) -> tuple[int, str] | None:
    """The line and cause of the first error. The file's name and its earlier text decide what is allowed."""
    name = path.replace(os.sep, "/")
    if not _STRICT_JSON.search(name):
        text = _blanked(_JSON_COMMENT, text)
        if _JSON_WITH_TRAILING_COMMAS.search(name) or _blanked(_JSON_COMMENT, before) != before:
            text = _blanked(_TRAILING_COMMA, text)
    try:
        json.loads(text if text.strip() else "null", parse_int=str)
    except json.JSONDecodeError as error:
        one_value_a_line = error.msg == "Extra data" and text[error.pos] in "{[" and error.colno == 1
        return None if one_value_a_line else (error.lineno, error.msg)
    except RecursionError:
        return None
    return None


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """The text without the pattern's matches outside strings. Line numbers stay the same."""
    return pattern.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), text)


def is_template(text: str, line: int) -> bool:
    """Whether the error is at a template tag. A parser often reports it a line or two away, or at the top."""
    lines = text.split("\n")
    return bool(_TEMPLATE.search(text if line == 1 else "\n".join(lines[max(line - 3, 0) : line + 2])))


def may_be_newer_python(text: str, line: int, message: str) -> bool:
    """Whether a later Python than the one that runs ocbb may accept the line."""
    return "f-string" in message or bool(_NEWER_PYTHON.search(_line(text, line)))


def confirms(language: Language, before: str, after: str, line: int) -> bool:
    """Whether an error that ast-grep found at `line` can be believed."""
    if language.name == "yaml" and _TEMPLATE.search(after):
        return False
    if (language.name == "javascript" and "@flow" in after) or _adds_grammar_gap(language, before, after):
        return _open_brackets(after) != _open_brackets(before)
    if language.name == "python":
        return not _NEWEST_PYTHON.search(after)
    if language.loose_grammar:
        # Each branch of an `#if` may open the same bracket.
        branches = after.count("#el") != before.count("#el")
        unbalanced = _open_brackets(after) != _open_brackets(before) and not branches
        return unbalanced or bool(_UNFINISHED_STATEMENT.fullmatch(_line(after, line)) and not _continues(after, line))
    return True


def _adds_grammar_gap(language: Language, before: str, after: str) -> bool:
    """Whether a new line may hold valid code that the grammar rejects."""
    gaps = _GRAMMAR_GAPS.get(language.name)
    added = set(after.split("\n")) - set(before.split("\n"))
    return bool(gaps and any(re.search(gaps, line) for line in added))


def _continues(text: str, line: int) -> bool:
    """Whether the next line is indented further, as the rest of a long statement is."""
    this, following = _line(text, line), _line(text, line + 1)
    return len(following) - len(following.lstrip()) > len(this) - len(this.lstrip()) or following.startswith("#")


def _line(text: str, line: int) -> str:
    return "".join(text.split("\n")[line - 1 : line])


def _open_brackets(text: str) -> list[int]:
    """Count the brackets of each kind that are left open, outside strings and comments."""
    code = _NOT_BRACKETS.sub("", text)
    return [code.count(opening) - code.count(closing) for opening, closing in ("()", "[]", "{}")]
