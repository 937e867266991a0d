"""A structural search: choosing the files worth parsing, and the grammar for each."""

from collections.abc import Sequence
from typing import TypeVar

import msgspec

from ocbb.errors import OcbbError
from ocbb.search import pattern as patterns
from ocbb.search.astgrep import AstGrep, Match
from ocbb.search.finder import Finder
from ocbb.search.languages import LANGUAGES, Language
from ocbb.search.scope import Scope

MAX_MATCHES = 1_000_000
M = TypeVar("M", bound=Match)


def find(
    astgrep: AstGrep,
    finder: Finder,
    text: str,
    language: Language,
    scope: Scope,
    kind: type[M],
    extra: Sequence[str] = (),
) -> tuple[list[M], list[str]]:
    """Every match in order of file and position, and remarks on the pattern."""
    pattern = patterns.prepare(astgrep, text, language)
    native = language.suffixes + (
        LANGUAGES["html"].suffixes if language.name in ("javascript", "typescript", "tsx", "css") else ()
    )
    # Whoever searches TypeScript means .tsx files too, and whoever searches C++ means .h files.
    guests = {"typescript": (".tsx",), "cpp": (".h",)}.get(language.name, ())
    files = finder.holding(pattern.words, scope._replace(suffixes=native + guests))
    others = [name for name in files if not name.endswith(native)]
    matches: list[M] = []
    decode = msgspec.json.Decoder(kind).decode

    def collect(line: bytes) -> None:
        matches.append(decode(line))
        if len(matches) > MAX_MATCHES:
            raise OcbbError(f"The pattern has over {MAX_MATCHES:,} matches. Narrow it, or the paths.")

    def search(using: patterns.Pattern, names: Sequence[str], force: str | None = None) -> None:
        if names:
            astgrep.search([*using.arguments, *extra], names, collect, force)

    search(pattern, [name for name in files if name.endswith(native)])
    if language.name == "typescript" and (tsx := [name for name in others if name.endswith(".tsx")]):
        others = [name for name in others if not name.endswith(".tsx")]
        search(patterns.prepare(astgrep, text, LANGUAGES["tsx"]), tsx)
    search(pattern, others, language.name)
    remarks = []
    if pattern.incomplete:
        fault = f"The pattern is not complete {language.name} code"
        if not matches:
            raise OcbbError(
                f"{fault}, so finding nothing proves nothing.{patterns.advice(text)} "
                "Close every bracket, and give a definition its body with $$$."
            )
        remarks.append(f"{fault}, so it may miss or overreach.")
    matches.sort(key=lambda match: (match.file, match.range.byte_offset.start, -match.range.byte_offset.end))
    return matches, remarks
