"""The one table of programming languages, for structural search, syntax checks, language servers and the gates."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from ocbb.errors import OcbbError


class Language(NamedTuple):
    """A language that ast-grep parses. Suffixes include their dot."""

    name: str  # as ast-grep spells it
    root: str  # the kind of a syntax tree's top node
    suffixes: tuple[str, ...]  # no two languages share one
    aliases: tuple[str, ...] = ()  # other names that a caller may give
    # Files of another language that a search in this one covers too.
    related_suffixes: tuple[str, ...] = ()
    # Files with one of `suffixes` that the grammar reads too poorly for a syntax check.
    unchecked_suffixes: tuple[str, ...] = ()
    # Source files that a test runner or a linter is commonly given by name.
    runner_suffixes: tuple[str, ...] = ()
    # The Language Server Protocol's id for the language, by suffix. Any other suffix is its own id.
    lsp_ids: Mapping[str, str] = {}
    dollar: str = "µ"  # what stands for a pattern's `$` while it is parsed: a character that a name may start with
    has_identifiers: bool = True  # whether the grammar has nodes of the kind `identifier`
    loose_grammar: bool = False  # whether macros and extensions make much valid code fail to parse
    embeddable: bool = False  # whether it occurs in the script and style tags of `MARKUP_SUFFIXES`

    def __hash__(self) -> int:
        return hash(self.name)


MARKUP_SUFFIXES = (".html", ".htm", ".xhtml", ".vue", ".svelte", ".astro")
JSON_SUFFIXES = (".json", ".jsonc", ".ipynb", ".webmanifest", ".geojson")

_TABLE = (
    Language(
        "bash",
        "program",
        (".bash", ".bats", ".cgi", ".command", ".env", ".fcgi", ".ksh", ".sh", ".tmux", ".tool", ".zsh"),
        aliases=("sh", "shell"),
        unchecked_suffixes=(".cgi", ".env", ".fcgi", ".ksh", ".tmux", ".tool", ".zsh", ".bats"),
        runner_suffixes=(".sh", ".bats"),
        lsp_ids=dict.fromkeys((".sh", ".bash", ".zsh"), "shellscript"),
        dollar="$",
        has_identifiers=False,
    ),
    Language("c", "translation_unit", (".c", ".h"), lsp_ids={".h": "c"}, loose_grammar=True),
    Language(
        "cpp",
        "translation_unit",
        (".cc", ".hpp", ".cpp", ".c++", ".hh", ".cxx", ".hxx", ".cu", ".cuh", ".ino", ".inl", ".ipp", ".tpp"),
        aliases=("c++", "cc", "cxx"),
        related_suffixes=(".h",),
        lsp_ids=dict.fromkeys((".cc", ".cxx", ".hh", ".hpp"), "cpp"),
        loose_grammar=True,
    ),
    Language("csharp", "compilation_unit", (".cs",), aliases=("cs", "c#"), lsp_ids={".cs": "csharp"}),
    Language(
        "css",
        "stylesheet",
        (".css",),
        related_suffixes=(".scss", ".less"),
        dollar="_",
        loose_grammar=True,
        embeddable=True,
    ),
    Language("dart", "source_file", (".dart",), runner_suffixes=(".dart",), dollar="$"),
    Language(
        "elixir",
        "source",
        (".ex", ".exs"),
        aliases=("ex",),
        runner_suffixes=(".ex", ".exs"),
        lsp_ids={".ex": "elixir", ".exs": "elixir"},
    ),
    Language("go", "source_file", (".go",), aliases=("golang",), runner_suffixes=(".go",), lsp_ids={".go": "go"}),
    Language("haskell", "haskell", (".hs",), aliases=("hs",), lsp_ids={".hs": "haskell"}, has_identifiers=False),
    Language("hcl", "config_file", (".hcl", ".nomad", ".tf", ".tfvars"), aliases=("terraform",)),
    Language("html", "document", (".html", ".htm", ".xhtml"), has_identifiers=False),
    Language("java", "program", (".java",), dollar="$"),
    Language(
        "javascript",
        "program",
        (".cjs", ".js", ".mjs", ".jsx"),
        aliases=("js", "jsx"),
        runner_suffixes=(".cjs", ".js", ".mjs", ".jsx"),
        lsp_ids={".js": "javascript", ".jsx": "javascriptreact", ".mjs": "javascript", ".cjs": "javascript"},
        dollar="$",
        embeddable=True,
    ),
    Language("json", "document", (".json",), dollar="$", has_identifiers=False),
    Language(
        "kotlin", "source_file", (".kt", ".ktm", ".kts"), aliases=("kt",), lsp_ids={".kt": "kotlin", ".kts": "kotlin"}
    ),
    Language("lua", "chunk", (".lua",), runner_suffixes=(".lua",), dollar="$"),
    Language("nix", "source_code", (".nix",), dollar="_"),
    Language("php", "program", (".php",), runner_suffixes=(".php",), has_identifiers=False),
    Language(
        "python",
        "module",
        (".py", ".py3", ".pyi", ".pyw", ".bzl", ".bazel"),
        aliases=("py",),
        runner_suffixes=(".py", ".pyi"),
        lsp_ids={".py": "python", ".pyi": "python"},
    ),
    Language(
        "ruby",
        "program",
        (".rb", ".rbw", ".gemspec", ".rake"),
        aliases=("rb",),
        runner_suffixes=(".rb",),
        lsp_ids={".rb": "ruby"},
    ),
    Language("rust", "source_file", (".rs",), aliases=("rs",), runner_suffixes=(".rs",), lsp_ids={".rs": "rust"}),
    Language("scala", "compilation_unit", (".scala", ".sc", ".sbt"), dollar="$"),
    Language("solidity", "source_file", (".sol",), aliases=("sol",), dollar="$"),
    Language("swift", "source_file", (".swift",)),
    Language(
        "typescript",
        "program",
        (".ts", ".cts", ".mts"),
        aliases=("ts",),
        related_suffixes=(".tsx",),
        runner_suffixes=(".ts", ".cts", ".mts"),
        lsp_ids={".ts": "typescript", ".tsx": "typescriptreact", ".mts": "typescript", ".cts": "typescript"},
        dollar="$",
        embeddable=True,
    ),
    Language("tsx", "program", (".tsx",), runner_suffixes=(".tsx",), dollar="$", embeddable=True),
    Language("yaml", "stream", (".yaml", ".yml"), aliases=("yml",), lsp_ids={".yml": "yaml"}, has_identifiers=False),
    Language("zig", "source_file", (".zig",)),
)

LANGUAGES = {language.name: language for language in _TABLE}
RUNNER_SUFFIXES = tuple(suffix for language in _TABLE for suffix in language.runner_suffixes)
_BY_SUFFIX = {suffix: language for language in _TABLE for suffix in language.suffixes}
# Markdown has language servers, but no grammar here.
_LSP_IDS = {".md": "markdown"} | {suffix: name for language in _TABLE for suffix, name in language.lsp_ids.items()}


def named(name: str) -> Language:
    """Return the language with this name or alias, in any case."""
    for language in _TABLE:
        if name.lower() in (language.name, *language.aliases):
            return language
    raise OcbbError(f"Unknown lang {name!r}. Use one of: {', '.join(LANGUAGES)}.")


def of_file(path: str) -> Language | None:
    """Return the language that a file's suffix stands for."""
    return _BY_SUFFIX.get(os.path.splitext(path)[1])


def lsp_id(path: str) -> str:
    """Return the Language Server Protocol's id for a file's language."""
    suffix = os.path.splitext(path)[1]
    return _LSP_IDS.get(suffix, suffix[1:])


def lsp_suffixes(*names: str) -> tuple[str, ...]:
    """Return the suffixes of the files that a language server for these languages answers for."""
    return tuple(suffix for name in names for suffix in LANGUAGES[name].lsp_ids)
