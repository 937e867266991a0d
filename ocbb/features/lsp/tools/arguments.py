"""The arguments of the language server tools."""

from typing import Annotated, Literal

from msgspec import Meta

from ocbb.tools.arguments import Arguments, Count


class Diagnostics(Arguments, frozen=True, rename="camel"):
    file_path: Annotated[str, Meta(description="File or directory")] = "."
    severity: Annotated[Literal["error", "warning", "information", "hint"], Meta(description="The least to show")] = (
        "warning"
    )
    offset: Count = 0


class Place(Arguments, frozen=True, rename="camel"):
    file_path: str
    line: Annotated[str | int, Meta(description="Number or LINE#ID")]
    symbol: Annotated[str, Meta(description="The name on that line")] = ""
    character: Annotated[int, Meta(ge=0, description="Its column from 1, if the name is not enough")] = 0


class References(Place, frozen=True):
    include_declaration: bool = True
    offset: Count = 0


class Rename(Place, frozen=True, kw_only=True):
    new_name: str
    apply: Annotated[bool, Meta(description="Write the changes")] = False


class Symbols(Arguments, frozen=True, rename="camel"):
    file_path: Annotated[str, Meta(description="File or directory")] = "."
    query: Annotated[str, Meta(description="Part of a name")] = ""
    offset: Count = 0
