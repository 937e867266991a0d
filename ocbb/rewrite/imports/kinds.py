"""The kind of module that a file is."""

from ocbb import languages
from ocbb.rewrite.imports.javascript import JavaScriptModule
from ocbb.rewrite.imports.module import Module
from ocbb.rewrite.imports.python import PythonModule
from ocbb.rewrite.source import JAVASCRIPT


def of_file(path: str) -> type[Module] | None:
    """Return the class that follows a file's imports, if there is one."""
    if path.endswith((".py", ".pyi")):
        return PythonModule
    language = languages.of_file(path)
    return JavaScriptModule if language and language.name in JAVASCRIPT else None
