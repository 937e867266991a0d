"""The language server feature: diagnostics, navigation and renaming, and new errors in the reply to an edit."""

from collections.abc import Callable
from typing import Annotated, Literal, TypeVar

from msgspec import Meta

from ocbb.core import sharing
from ocbb.core.context import Context, Project, Result
from ocbb.core.events import Listener, ListenerSpec
from ocbb.core.feature import Feature
from ocbb.core.host import HostApi
from ocbb.core.tool import Arguments, Count, Tool

A = TypeVar("A")


class DiagnosticsArguments(Arguments, frozen=True, rename="camel"):
    file_path: Annotated[str, Meta(description="File or directory")] = "."
    severity: Annotated[Literal["error", "warning", "information", "hint"], Meta(description="The least to show")] = (
        "warning"
    )
    offset: Count = 0


class PlaceArguments(Arguments, frozen=True, rename="camel"):
    file_path: str
    line: Annotated[str | int, Meta(description="Number or anchor")]
    symbol: Annotated[str, Meta(description="The name on that line")] = ""
    character: Annotated[int, Meta(ge=0, description="Its column from 1, if the name is not enough")] = 0


class ReferencesArguments(PlaceArguments, frozen=True):
    include_declaration: bool = True
    offset: Count = 0


class RenameArguments(PlaceArguments, frozen=True, kw_only=True):
    new_name: str
    apply: Annotated[bool, Meta(description="Write the changes")] = False


class SymbolsArguments(Arguments, frozen=True, rename="camel"):
    file_path: Annotated[str, Meta(description="File or directory")] = "."
    query: Annotated[str, Meta(description="Part of a name")] = ""
    offset: Count = 0


def _with_servers(run: Callable[[A, Context], Result], arguments: A, context: Context) -> Result:
    """Run a tool where the project's language servers are."""
    from ocbb.features.lsp.servers import ServerPool

    context.project.part(ServerPool)  # from now on, this process adds new errors to the replies of its edits
    return sharing.run(run, arguments, context, "language servers")


def _lsp_diagnostics(arguments: DiagnosticsArguments, context: Context) -> Result:
    from ocbb.features.lsp.tools.diagnostics import run

    return _with_servers(run, arguments, context)


def _lsp_goto_definition(arguments: PlaceArguments, context: Context) -> Result:
    from ocbb.features.lsp.tools.navigation import definition

    return _with_servers(definition, arguments, context)


def _lsp_find_references(arguments: ReferencesArguments, context: Context) -> Result:
    from ocbb.features.lsp.tools.navigation import references

    return _with_servers(references, arguments, context)


def _lsp_symbols(arguments: SymbolsArguments, context: Context) -> Result:
    from ocbb.features.lsp.tools.symbols import run

    return _with_servers(run, arguments, context)


def _lsp_prepare_rename(arguments: PlaceArguments, context: Context) -> Result:
    from ocbb.features.lsp.tools.rename import prepare

    return _with_servers(prepare, arguments, context)


def _lsp_rename(arguments: RenameArguments, context: Context) -> Result:
    from ocbb.features.lsp.tools.rename import run

    return run(arguments, context)


def _listener(project: Project, host: HostApi) -> Listener:
    from ocbb.features.lsp.listener import NewErrorsListener

    return NewErrorsListener(project, host)


_PLACE = ("file_path", "line", "symbol")

FEATURE = Feature(
    tools=(
        Tool(
            name="lsp_diagnostics",
            description="List a language server's errors and warnings for a file or directory. Gives ANCHOR|text rows.",
            arguments=DiagnosticsArguments,
            effect="read",
            run=_lsp_diagnostics,
            positional=("file_path",),
            examples=("app.py", "src --severity error"),
        ),
        Tool(
            name="lsp_goto_definition",
            description="Find where a symbol is defined.",
            arguments=PlaceArguments,
            effect="read",
            run=_lsp_goto_definition,
            positional=_PLACE,
            examples=("app.py 12 load", "app.py 12 --character 9"),
        ),
        Tool(
            name="lsp_find_references",
            description="Find every use of a symbol, and not of others with its name.",
            arguments=ReferencesArguments,
            effect="read",
            run=_lsp_find_references,
            positional=_PLACE,
            examples=("app.py 12 load",),
        ),
        Tool(
            name="lsp_symbols",
            description="Outline a file, or find declarations by name in a directory.",
            arguments=SymbolsArguments,
            effect="read",
            run=_lsp_symbols,
            positional=("file_path",),
            examples=("app.py", "src --query parse"),
        ),
        Tool(
            name="lsp_prepare_rename",
            description="Check that a symbol can be renamed.",
            arguments=PlaceArguments,
            effect="read",
            run=_lsp_prepare_rename,
            positional=_PLACE,
            examples=("app.py 12 load",),
        ),
        Tool(
            name="lsp_rename",
            description="Rename a symbol in every file. Shows the diff; repeat with apply true to write it.",
            arguments=RenameArguments,
            effect="write",
            run=_lsp_rename,
            positional=(*_PLACE, "new_name"),
            examples=("app.py 12 load load_all", "app.py 12 load load_all --apply"),
        ),
    ),
    listeners=(ListenerSpec("lsp", _listener),),
)
