"""Turning a source file's bytes into text: whether it is text at all, and in which encoding."""

import codecs
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from ocbb import dirs, wording
from ocbb.errors import OcbbError

_DECLARATIONS = (
    rb"\A(?:.*\n)?[ \t]*(?:#|//|/\*|--|;|%|<\?xml).*?coding[:=][ \t]*[\"']?([-\w.]+)",  # Python, Emacs, Vim, XML
    rb"(?i)<(?:meta\s|%@)[^>]*?(?:charset|pageEncoding)\s*=\s*[\"']?([-\w.]+)",  # HTML, JSP
    rb"\A@charset \"([-\w.]+)\"",  # CSS
    rb"(?m)^\"Content-Type: text/plain; charset=([-\w.]+)",  # gettext
)
_DECLARATION_BYTES = 2048
UTF16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}  # the codec for each BOM
# The detector uses the web's names. These are the Python codecs that cover the same characters.
_WEB_NAMES = {"shift_jis": "cp932", "euc-kr": "cp949", "big5": "cp950"}
_CONTROLS = bytes([*range(9), *range(14, 27), *range(28, 32)])
_WINDOW = 4096


class Charset(NamedTuple):
    """An encoding. A guessed one is good enough to read a file, but not to write to it."""

    name: str
    guessed: bool = False

    @property
    def notice(self) -> str:
        if self.name == "utf-8":
            return "UTF-8 with invalid bytes, shown as \ufffd"
        return f"not UTF-8; read as {self.name}" + (", a guess" if self.guessed else "")


def decode(data: bytes, path: str = "") -> str:
    """Decode a file that is not UTF-16. The text has the same lines as the bytes."""
    return data.decode("utf-8" if data.isascii() else of(data, path).name, "replace")


def of(data: bytes, path: str = "") -> Charset:
    """Find a file's encoding. With its `path`, the project's settings count as declarations too."""
    if data.startswith(codecs.BOM_UTF8) or (not data.isascii() and fits(data, "utf-8")):
        return Charset("utf-8", guessed=not fits(data, "utf-8"))
    for name in _declared(data, path):
        if fits(data, name):
            return Charset(name)
    if data.isascii():
        return Charset("utf-8")
    if _is_damaged_utf8(data):
        return Charset("utf-8", guessed=True)
    detected = _detect(data).lower()
    return Charset(_WEB_NAMES.get(detected, detected), guessed=True)


def _detect(data: bytes) -> str:
    """Guess an encoding. chardetng guesses best, but on most systems it has no wheel for Python 3.14."""
    try:
        import chardetng_py  # type: ignore[import-untyped]
    except ImportError:
        import cchardet

        name = cchardet.detect(data)["encoding"]
        return name if name and fits(b"", name) else "windows-1252"
    return str(chardetng_py.detect(data))


def given(name: str, data: bytes, label: str) -> Charset:
    """Check that the encoding which a caller gave fits the file, and return it."""
    if not fits(b"", name):
        raise OcbbError(f"{name!r} is not a known ASCII-based encoding. Use a name like cp1252, gbk or cp932.")
    if not fits(data, name):
        raise OcbbError(f"{label} is not valid {name}. It looks like {of(data).name}.")
    if not data.isascii() and codecs.lookup(name).name != "utf-8" and fits(data, "utf-8"):
        raise OcbbError(f"{label} is UTF-8, not {name}. Leave out {wording.argument('encoding')}.")
    return Charset(name)


def fits(data: bytes, name: str) -> bool:
    """Whether the bytes are valid in an encoding that writes ASCII as ASCII."""
    try:
        data.decode(name)
        return "a+\\\n".encode(name) == b"a+\\\n"
    except (ValueError, LookupError):
        return False


def _is_damaged_utf8(data: bytes) -> bool:
    """Whether nine in ten non-ASCII bytes are valid UTF-8. The detector rules UTF-8 out at the first bad byte."""
    invalid = len(data) - len(data.decode(errors="ignore").encode())
    return invalid * 10 <= len(data.translate(None, bytes(range(128))))


def is_utf16(data: bytes) -> bool:
    """Whether the bytes start with a UTF-16 BOM."""
    return data[:2] in UTF16


def is_binary(data: bytes) -> bool:
    """Whether the bytes around the first NUL are dense with control bytes. A stray NUL leaves a file text."""
    first = data.find(b"\0")
    if first < 0:
        return False
    window = data[max(first - _WINDOW, 0) : first + _WINDOW]
    other_controls = len(window) - len(window.translate(None, _CONTROLS)) - 1
    return other_controls * 20 > len(window)


def _declared(data: bytes, path: str) -> Iterator[str]:
    """Yield the encodings that are declared for a file, the most specific first."""
    for declaration in _DECLARATIONS:
        if found := re.search(declaration, data[:_DECLARATION_BYTES]):
            yield found[1].decode()
    if os.path.isabs(path):
        yield from _from_gitattributes(path)
        yield from _from_editorconfig(path)


def _from_gitattributes(path: str) -> Iterator[str]:
    """Yield the encodings in .gitattributes files. As in git, a nearer file and a later line come first."""
    for directory in dirs.ancestors(os.path.dirname(path)):
        try:
            with open(os.path.join(directory, ".gitattributes"), encoding="utf-8-sig", errors="replace") as file:
                rules = re.findall(r"(?m)^[ \t]*([^#\s]\S*).*?[ \t](?:working-tree-)?encoding=(\S+)", file.read())
        except OSError:
            rules = []
        for pattern, name in reversed(rules):
            from wcmatch import glob

            anchored = pattern.lstrip("/") if "/" in pattern else f"**/{pattern}"
            if glob.globmatch(os.path.relpath(path, directory), anchored, flags=glob.GLOBSTAR | glob.DOTGLOB):
                yield name
        if os.path.exists(os.path.join(directory, ".git")):
            return


def _from_editorconfig(path: str) -> Iterator[str]:
    if not any(os.path.isfile(os.path.join(parent, ".editorconfig")) for parent in dirs.ancestors(path)[1:]):
        return
    import editorconfig

    try:
        name = editorconfig.get_properties(path).get("charset")
    except (editorconfig.EditorConfigError, ValueError, OSError):
        return  # a damaged file declares nothing
    if name:
        yield name
