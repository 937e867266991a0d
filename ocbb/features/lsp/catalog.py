"""The language server tools."""

from ocbb.core.tool import Tool
from ocbb.features.lsp.tools import arguments

_PLACE = ("file_path", "line", "symbol")

LISTENERS = ("features.lsp.listener:Checking",)
TOOLS = (
    Tool(
        "lsp_diagnostics",
        "List a language server's errors and warnings for a file or directory. Gives LINE#ID|text rows.",
        arguments.Diagnostics,
        "read",
        "features.lsp.tools.diagnostics:run",
        ("file_path",),
        ("app.py", "src --severity error"),
    ),
    Tool(
        "lsp_goto_definition",
        "Find where a symbol is defined.",
        arguments.Place,
        "read",
        "features.lsp.tools.navigation:definition",
        _PLACE,
        ("app.py 12 load", "app.py 12 --character 9"),
    ),
    Tool(
        "lsp_find_references",
        "Find every use of a symbol, and not of others with its name.",
        arguments.References,
        "read",
        "features.lsp.tools.navigation:references",
        _PLACE,
        ("app.py 12 load",),
    ),
    Tool(
        "lsp_symbols",
        "Outline a file, or find declarations by name in a directory.",
        arguments.Symbols,
        "read",
        "features.lsp.tools.symbols:run",
        ("file_path",),
        ("app.py", "src --query parse"),
    ),
    Tool(
        "lsp_prepare_rename",
        "Check that a symbol can be renamed.",
        arguments.Place,
        "read",
        "features.lsp.tools.rename:prepare",
        _PLACE,
        ("app.py 12 load",),
    ),
    Tool(
        "lsp_rename",
        "Rename a symbol in every file. Shows the diff; repeat with apply true to write it.",
        arguments.Rename,
        "write",
        "features.lsp.tools.rename:run",
        (*_PLACE, "new_name"),
        ("app.py 12 load load_all", "app.py 12 load load_all --apply"),
    ),
)
