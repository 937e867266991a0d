"""Each tool's arguments. Their descriptions are sent with every model request, so every word costs.

Where a field takes several types, models are shown the first.
"""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

Count = Annotated[int, Meta(ge=0)]
Context = Annotated[int, Meta(ge=0, le=500, description="Lines around each hit")]
Offset = Annotated[int, Meta(ge=0, description="Results to skip")]
Limit = Annotated[int, Meta(ge=0, description="Page size; 0 is the default")]
Rule = str | dict[str, Any]
# The value is file content, so an empty one counts and JSON in it is not decoded.
VERBATIM = Meta(extra_json_schema={"verbatim": True})
# The field is accepted, but left out of the schema that models pay for.
UNADVERTISED = Meta(extra_json_schema={"unadvertised": True})


class Arguments(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Grep(Arguments, frozen=True):
    pattern: Annotated[str | tuple[str, ...], VERBATIM, Meta(description="Rust regex")]
    path: Annotated[str | tuple[str, ...], Meta(description="Files or directories")] = ""
    include: Annotated[str | tuple[str, ...], Meta(description="Glob like *.{ts,tsx}; ! excludes")] = ""
    output_mode: Literal["files_with_matches", "content", "count"] = "files_with_matches"
    context: Context = 0
    ignore_case: bool = False
    literal: bool = False
    multiline: bool = False
    no_ignore: Annotated[bool, Meta(description="Include git-ignored files")] = False
    head_limit: Limit = 0
    offset: Offset = 0


class Glob(Arguments, frozen=True):
    pattern: Annotated[str, Meta(description="Like *.py (any depth) or src/**/*.ts")]
    path: Annotated[str, Meta(description="Directory")] = ""
    no_ignore: bool = False
    head_limit: Count = 0
    offset: Count = 0


class AstSearch(Arguments, frozen=True, kw_only=True):
    pattern: str = ""
    rule: Annotated[Rule, Meta(description="ast-grep YAML rule: kind, has, inside, not, regex")] = ""
    lang: Annotated[str, Meta(description="python, typescript, go, rust, c, cpp, java, ...")]
    paths: tuple[str, ...] = ()
    globs: Annotated[tuple[str, ...], Meta(description="! excludes")] = ()
    context: Annotated[int, Meta(ge=0, le=500)] = 0
    head_limit: Count = 0
    offset: Count = 0


class AstReplace(Arguments, frozen=True, kw_only=True, rename={"dry_run": "dryRun"}):
    pattern: str = ""
    rule: Rule = ""
    rewrite: Annotated[str, Meta(description="May use the pattern's $A and $$$ARGS; empty deletes")]
    lang: str
    paths: tuple[str, ...] = ()
    globs: tuple[str, ...] = ()
    dry_run: bool = True


class Read(Arguments, frozen=True, rename="camel"):
    file_path: str
    offset: Annotated[int, Meta(ge=0, description="First line, from 1")] = 1
    limit: Annotated[int, Meta(ge=0, description="Most lines to show")] = 2000
    encoding: Annotated[str, UNADVERTISED] = ""


class LineEdit(Arguments, frozen=True, rename="camel"):
    op: Annotated[
        Literal["replace", "append", "prepend", "create", "delete", ""],
        Meta(extra_json_schema={"advertised": ["replace", "append", "prepend", "create"]}),
    ] = ""  # Left out, it is replace, or create where there is no file.
    pos: str | tuple[str, ...] = ""
    end: str | tuple[str, ...] = ""
    lines: Annotated[tuple[str, ...] | str | UnsetType | None, VERBATIM] = UNSET
    file_path: Annotated[str, UNADVERTISED] = ""
    old_string: Annotated[str, UNADVERTISED] = ""
    new_string: Annotated[str | UnsetType | None, VERBATIM, UNADVERTISED] = UNSET
    replace_all: Annotated[bool, UNADVERTISED] = False


class FileEdit(Arguments, frozen=True, rename="camel"):
    file_path: str
    edits: tuple[LineEdit, ...] = ()
    delete: bool = False
    rename: str = ""
    encoding: Annotated[str, UNADVERTISED] = ""


class HashlineEdit(Arguments, frozen=True, rename="camel"):
    file_path: str = ""
    edits: tuple[LineEdit, ...] = ()
    delete: Annotated[bool, Meta(description="Delete the file")] = False
    rename: Annotated[str, Meta(description="New path")] = ""
    files: Annotated[tuple[FileEdit, ...], Meta(description="Several files at once, all or nothing")] = ()
    encoding: Annotated[str, UNADVERTISED] = ""  # of every file that gives none itself
