"""Glob patterns, read as ripgrep and git read them: one without a slash matches at any depth."""

import functools
import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from ocbb.errors import OcbbError

_LIST_ITEM = re.compile(r"^[*!]|/\*|\.[A-Za-z{]\S*$|/$")
_MOST_ALTERNATIVES = 256
_MOST_WILDCARDS = 12  # matching can take time that grows with the power of their number


class Glob(NamedTuple):
    """A compiled pattern, with what is known of its matches so that a caller can rule files out in bulk."""

    match: Callable[[str], object]
    suffix: str  # every match ends with this
    infix: str  # and holds this
    suffix_suffices: bool  # whether every name with that ending matches
    names_directories: bool = False  # false for patterns like `*` and `*.py`, which are meant for files
    steps: tuple[str, ...] = ("**",)  # the pattern, split at its slashes

    def reaches(self, directory: str) -> bool:
        """Whether a match could lie below a directory."""
        for depth, part in enumerate(directory.split("/")):
            if "**" in self.steps[depth]:
                return True
            if depth == len(self.steps) - 1 or not compiled(self.steps[depth]).match(part):
                return False
        return True


def listed(pattern: str) -> list[str]:
    """Return the pattern and, if it reads as a list like `*.ts,*.tsx` or `*.ts *.md`, its items."""
    items, depth, start = [], 0, 0
    for found in re.finditer(r"\\.|[{(\[]|[})\]]|\s*[,;|]\s*", pattern):
        if found[0] in "{([":
            depth += 1
        elif found[0] in "})]":
            depth = max(depth - 1, 0)
        elif not depth and not found[0].startswith("\\"):
            items.append(pattern[start : found.start()])
            start = found.end()
    items.append(pattern[start:])
    if not any(re.search(r"[*?!]", item) for item in items) and not all(map(_LIST_ITEM.search, items)):
        items = [pattern]
    globs = [pattern]
    for item in items:
        item = re.sub(r"\{[^{}]*\}", lambda braces: re.sub(r"\s*([{,}])\s*", r"\1", braces[0]), item.strip())
        # A space is common in a file's name, so it separates only what looks like a glob on both sides.
        words = item.split()
        globs += words if all(map(_LIST_ITEM.search, words)) else [item]
    return [glob for glob in dict.fromkeys(globs) if glob]


def alternatives(pattern: str) -> list[str]:
    """Return the pattern's brace expansions and other spellings.

    Brackets are also tried as themselves, for names like `[id]`, and so are Unicode's normal forms and spaces.
    """
    expanded = [pattern]
    if "{" in pattern:
        import bracex

        try:
            expanded = bracex.expand(pattern, keep_escapes=True, limit=_MOST_ALTERNATIVES)
        except bracex.ExpansionLimitException as error:
            raise OcbbError(f"The glob has over {_MOST_ALTERNATIVES} alternatives. Use wildcards.") from error
        # One choice in braces is no expansion to a shell, but ripgrep takes `*.{ts}` as `*.ts`.
        expanded += [re.sub(r"(?<!\\)\{([^{},]*)\}", r"\1", one) for one in expanded]
    literal = [re.sub(r"(?<!\\)([\[\]])", r"\\\1", one) for one in expanded]
    spellings = expanded + literal
    if not pattern.isascii():
        spellings += [unicodedata.normalize(form, one) for one in spellings for form in ("NFC", "NFD")]
    if "[" not in pattern:
        spellings += [re.sub("[ \u00a0\u202f]", "[ \u00a0\u202f]", one) for one in spellings]
    return list(dict.fromkeys(spellings))


@functools.lru_cache(maxsize=256)
def compiled(pattern: str) -> Glob:
    """Compile a pattern without braces that must match the whole of a relative path."""
    if found := re.fullmatch(r"\*\*(?:/\*([^*?\[\\/]*))?", pattern):
        suffix = found[1] or ""
        names_directories = bool(suffix) and "." not in suffix
        return Glob(lambda path: path.endswith(suffix), suffix, "", True, names_directories)
    if len(re.findall(r"\*+", pattern)) > _MOST_WILDCARDS:
        raise OcbbError(f"The glob has over {_MOST_WILDCARDS} wildcards. Simplify it.")
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.CASE | glob.FORCEUNIX
    try:
        regex = re.compile(glob.translate(pattern, flags=flags)[0][0])
    except (re.error, IndexError) as error:
        raise OcbbError(f"{pattern!r} is not a valid glob.") from error
    pieces = [""] if re.search(r"[\[\\]", pattern) else re.split(r"[*?/]", pattern)
    steps = tuple(pattern.split("/"))
    for_files = steps[-1] == "**" or steps[-2:] == ("**", "*") or "*." in steps[-1]
    infix = max(pieces[:-1], key=len, default="")
    return Glob(regex.fullmatch, pieces[-1], infix, suffix_suffices=False, names_directories=not for_files, steps=steps)
