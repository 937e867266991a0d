"""The languages that ast-grep parses."""

import os
from typing import NamedTuple

from ocbb.errors import OcbbError


class Language(NamedTuple):
    name: str
    root: str  # the kind of a syntax tree's top node
    extensions: str
    aliases: str = ""

    @property
    def dollar(self) -> str:
        """What stands for a pattern's `$` while it is parsed."""
        if self.name in ("css", "nix"):
            return "_"
        allows_dollar = ("bash", "dart", "java", "javascript", "json", "lua", "scala", "solidity", "tsx", "typescript")
        return "$" if self.name in allows_dollar else "µ"

    @property
    def suffixes(self) -> tuple[str, ...]:
        return tuple(f".{extension}" for extension in self.extensions.split())


LANGUAGES = {
    language.name: language
    for language in (
        Language("bash", "program", "bash bats cgi command env fcgi ksh sh tmux tool zsh", "sh shell"),
        Language("c", "translation_unit", "c h"),
        Language("cpp", "translation_unit", "cc hpp cpp c++ hh cxx hxx cu cuh ino inl ipp tpp", "c++ cc cxx"),
        Language("csharp", "compilation_unit", "cs", "cs c#"),
        Language("css", "stylesheet", "css"),
        Language("dart", "source_file", "dart"),
        Language("elixir", "source", "ex exs", "ex"),
        Language("go", "source_file", "go", "golang"),
        Language("haskell", "haskell", "hs", "hs"),
        Language("hcl", "config_file", "hcl nomad tf tfvars", "terraform"),
        Language("html", "document", "html htm xhtml"),
        Language("java", "program", "java"),
        Language("javascript", "program", "cjs js mjs jsx", "js jsx"),
        Language("json", "document", "json"),
        Language("kotlin", "source_file", "kt ktm kts", "kt"),
        Language("lua", "chunk", "lua"),
        Language("nix", "source_code", "nix"),
        Language("php", "program", "php"),
        Language("python", "module", "py py3 pyi pyw bzl bazel", "py"),
        Language("ruby", "program", "rb rbw gemspec rake", "rb"),
        Language("rust", "source_file", "rs", "rs"),
        Language("scala", "compilation_unit", "scala sc sbt"),
        Language("solidity", "source_file", "sol", "sol"),
        Language("swift", "source_file", "swift"),
        Language("typescript", "program", "ts cts mts", "ts"),
        Language("tsx", "program", "tsx"),
        Language("yaml", "stream", "yaml yml", "yml"),
        Language("zig", "source_file", "zig"),
    )
}
_BY_SUFFIX = {suffix: language for language in LANGUAGES.values() for suffix in language.suffixes}


def named(name: str) -> Language:
    for language in LANGUAGES.values():
        if name.lower() in (language.name, *language.aliases.split()):
            return language
    raise OcbbError(f"Unknown lang {name!r}. Use one of: {', '.join(LANGUAGES)}.")


def of_file(path: str) -> Language | None:
    return _BY_SUFFIX.get(os.path.splitext(path)[1])
