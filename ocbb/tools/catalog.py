"""The core tools: search, read and edit."""

from ocbb.core.tool import Tool
from ocbb.tools import arguments

TOOLS = (
    Tool(
        "grep",
        "Search file contents. output_mode content gives LINE#ID|text rows, editable with no read.",
        arguments.Grep,
        "read",
        "tools.grep:run",
        ("pattern", "path"),
        ("-i todo src --output-mode content", "-F -e '--force' -g '*.sh' -C 2"),
    ),
    Tool(
        "glob",
        "List files by name pattern, newest first.",
        arguments.Glob,
        "read",
        "tools.glob:run",
        ("pattern", "path"),
        ("'**/*.{ts,tsx}' src",),
    ),
    Tool(
        "ast_grep_search",
        "Search code by syntax. The pattern is one whole node of code, not a regex: $A matches a node, "
        "$$$ any number, as in `log($A, $$$)` or `def $F($$$): $$$`. Gives LINE#ID|text rows.",
        arguments.AstSearch,
        "read",
        "tools.ast_search:run",
        ("pattern", "paths"),
        ("'print($$$)' --lang python src", "--rule '{kind: lambda, has: {kind: call}}' --lang python src"),
    ),
    Tool(
        "ast_grep_replace",
        "Rewrite every match of an ast_grep_search pattern. Shows the diff; repeat with dryRun false to apply.",
        arguments.AstReplace,
        "write",
        "tools.ast_replace:run",
        ("pattern", "rewrite", "paths"),
        ("'print($A)' 'log($A)' --lang python", "'print($A)' 'log($A)' --lang python --apply"),
    ),
    Tool(
        "read",
        "Read a text file as LINE#ID|text rows.",
        arguments.Read,
        "read",
        "tools.read:run",
        ("file_path",),
        ("app.py --offset 100 --limit 40",),
    ),
    Tool(
        "hashline_edit",
        "Edit files by the LINE#ID anchors (like 12#bkqz) that read, grep and earlier edits show. "
        "replace swaps line pos, or pos through end; lines [] deletes them. append and prepend insert "
        "after or before pos, or with no pos at the file's end or start. create makes a new file. "
        "lines is written exactly: indent it, and leave out LINE#ID| prefixes and neighbouring lines. "
        "Anchors refer to the file as it was shown and outlive changes elsewhere in it, so batch edits "
        "and do not re-read. The reply has the new lines' anchors.",
        arguments.HashlineEdit,
        "write",
        "tools.edit:run",
        ("file_path",),
        (
            "app.py --pos '12#bkqz' --lines '    return 1'",
            "app.py --pos '12#bkqz' --end '14#wmrt' --remove",
            """app.py --edits '[{"op": "append", "lines": ["main()"]}]'""",
            "app.py --rename main.py",
        ),
    ),
)
