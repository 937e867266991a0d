"""Finding the scripts and styles inside HTML, Vue, Svelte and Astro files."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ocbb.languages import LANGUAGES, Language

_TAG = re.compile(
    r"""<!--
    | <(?P<name>script|style) (?=[\s>])
      (?P<attributes> (?: [^>"'] | "[^"]*" | '[^']*' )*+ )
      (?<!/)>  # a tag that closes itself has no contents
    """,
    re.IGNORECASE | re.VERBOSE,
)
_ATTRIBUTE = re.compile(r"""\s(?:lang|type)\s*=\s*["']?(?:(?:text|application)/)?([\w+-]+)""", re.IGNORECASE)
_FRONT_MATTER = re.compile(r"\s*---\r?\n(.*?\n)---", re.DOTALL)
_DECLARED = {
    **dict.fromkeys(("script", "js", "jsx", "javascript", "module", "babel"), "javascript"),
    **dict.fromkeys(("ts", "typescript"), "typescript"),
    **dict.fromkeys(("style", "css", "scss", "less", "postcss"), "css"),
    "tsx": "tsx",
}


class EmbeddedBlock(NamedTuple):
    """The contents of one tag, as offsets in the file's text."""

    language: Language | None  # None for one that is not code, such as a script tag that holds JSON
    start: int
    stop: int


def blocks(text: str, name: str) -> Iterator[EmbeddedBlock]:
    """Yield the contents of a file's script and style tags, in order."""
    position = 0
    is_astro = name.endswith(".astro")
    if is_astro and (front_matter := _FRONT_MATTER.match(text)):
        yield EmbeddedBlock(LANGUAGES["typescript"], *front_matter.span(1))
        position = front_matter.end()
    while tag := _TAG.search(text, position):
        closing = re.compile(f"</{tag['name']}" if tag["name"] else "-->", re.IGNORECASE).search(text, tag.end())
        if not closing:
            return
        if tag["name"]:
            attribute = _ATTRIBUTE.search(tag["attributes"])
            language = _DECLARED.get((attribute[1] if attribute else tag["name"]).lower(), "")
            language = "typescript" if is_astro and language == "javascript" else language
            yield EmbeddedBlock(LANGUAGES.get(language), tag.end(), closing.start())
        position = closing.end()


def only(text: str, kept: list[EmbeddedBlock]) -> str:
    """Return the text with all but the kept blocks blanked, so that every position stays the same."""
    pieces, done = [], 0
    for block in [*kept, EmbeddedBlock(None, len(text), len(text))]:
        blank = re.sub(r"[^\r\n]", " ", text[done : block.start])
        # A semicolon in place of the closing tag keeps one script from running on into the next.
        separates = done and block.language and block.language.name != "css"
        pieces += [blank[:-1] + ";" if separates else blank, text[block.start : block.stop]]
        done = block.stop
    return "".join(pieces)


def markup(text: str, found: list[EmbeddedBlock]) -> str:
    """Return the text outside the blocks."""
    edges = [0, *(edge for block in found for edge in (block.start, block.stop)), len(text)]
    return "\n".join(text[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True))
