"""What a shell's user may shorten or leave out: `file:line`, several files to read, and `--lang`."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from ocbb import invocation
from ocbb.core.context import Context, Result
from ocbb.core.tool import AnyTool
from ocbb.errors import OcbbError, explain, plural
from ocbb.workspace import printable

_LINES_AROUND = 20
_PLACE = re.compile(r"(?P<path>.+?):(?P<line>\d+)(?:(?P<id>#?[a-z]{4})|-(?P<last>\d+)|:(?P<column>\d+))?:?")
# Most projects hold some files in these, beside their code.
_SUPPORTING_LANGUAGES = {"bash", "css", "html", "json", "yaml"}


def split_place(word: str) -> re.Match[str] | None:
    """Take `file:12`, `file:12-30`, `file:12:5` or `file:12#abcd` apart, unless a file has that very name."""
    return None if os.path.lexists(invocation.abspath(word)) else _PLACE.fullmatch(word)


def call(tool: AnyTool, values: dict[str, Any], context: Context) -> Result:
    """Call a tool with what was typed, after writing out the shorthands."""
    if tool.name == "read" and isinstance(values.get("filePath"), list):
        return _read(tool, values, context)
    if tool.name in ("ast_grep_search", "ast_grep_replace") and "lang" not in values:
        language, warnings = _language(values, context, must_be_sure=tool.effect == "write")
        result = tool.call(values | {"lang": language}, context)
        return result._replace(warnings=[*warnings, *result.warnings])
    return tool.call(values, context)


def _read(tool: AnyTool, values: dict[str, Any], context: Context) -> Result:
    """Read each file under its name. One that fails does not stop the others."""
    words: list[str] = values["filePath"]
    if len(words) == 1:
        return tool.call(_read_arguments(words[0], values), context)
    blocks, files, warnings = [], [], []
    for word in words:
        try:
            result = tool.call(_read_arguments(word, values), context)
        except (OcbbError, OSError) as error:
            warnings.append(explain(error))
            files.append({"path": printable(word), "error": warnings[-1]})
        else:
            blocks.append(f"{result.data.get('path', printable(word))}\n{result.text}")
            files.append(dict(result.data))
    if not blocks:
        raise OcbbError(" ".join(warnings))
    return Result("\n".join(blocks), {"files": files, "failed": bool(warnings)}, warnings=warnings)


def _read_arguments(word: str, values: dict[str, Any]) -> dict[str, Any]:
    """Return the arguments for one file. A single line comes with those around it, or starts a range of --limit."""
    place = split_place(word)
    if not place:
        return values | {"filePath": word}
    if "offset" in values or (place["last"] and "limit" in values):
        raise OcbbError(f"{printable(word)} already says which lines to read. Leave out --offset and --limit.")
    line = max(int(place["line"]), 1)
    if place["last"]:
        lines = {"start_line": line, "end_line": int(place["last"])}
    elif "limit" in values:
        lines = {"offset": line}
    else:
        lines = {"start_line": max(line - _LINES_AROUND, 1), "end_line": line + _LINES_AROUND}
    return values | {"filePath": place["path"]} | lines


def _language(values: dict[str, Any], context: Context, *, must_be_sure: bool) -> tuple[str, Sequence[str]]:
    """Return the language of the files that the paths and globs cover, and a warning if there are others too."""
    from ocbb import languages
    from ocbb.tools import searching

    scope = searching.scope(context, values.get("paths", ()), values.get("globs", ()), contents=False)
    names = searching.finder(context).files(scope._replace(reports_omissions=False))
    counts = Counter(language.name for language in map(languages.of_file, names) if language)
    if "typescript" in counts and "tsx" in counts:  # a search in TypeScript covers both
        counts["typescript"] += counts.pop("tsx")
    if not counts:
        raise OcbbError("No file there is in a language that ast-grep knows. Check the paths, or give --lang.")
    ranked = sorted(counts, key=lambda name: (name in _SUPPORTING_LANGUAGES, -counts[name], name))
    chosen, others = ranked[0], ranked[1:]
    named = {language.name for language in map(languages.of_file, scope.named) if language}
    has_rivals = chosen in _SUPPORTING_LANGUAGES or set(others) - (_SUPPORTING_LANGUAGES - named)
    if others and has_rivals and must_be_sure:
        raise OcbbError(f"The files are in several languages: {', '.join(ranked)}. Choose one with --lang.")
    listed = ", ".join(plural(counts[name], f"{name} file") for name in others)
    return chosen, [f"not searched: {listed} (taken as --lang {chosen})"] if others else []
