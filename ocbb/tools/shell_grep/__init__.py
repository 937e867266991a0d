"""`ocbb grep`: the `grep` tool with ripgrep's options. Only a shell has it, so models pay for none of them."""

from typing import Annotated, Literal

from msgspec import Meta, structs

from ocbb.core.context import Context, Result
from ocbb.core.tool import VERBATIM, Count, Tool
from ocbb.tools import grep


def _option(description: str, *flags: str) -> Meta:
    """Describe an option. `flags` are its names besides the one that is derived from the field's."""
    return Meta(description=description, extra_json_schema={"flags": flags})


def _accepted(*flags: str) -> Meta:
    """Mark an option that `--help` leaves out, mostly because it asks for what happens anyway."""
    return Meta(extra_json_schema={"flags": flags, "hidden": True})


class ShellGrepArguments(grep.GrepArguments, frozen=True):
    pattern: Annotated[str | tuple[str, ...], VERBATIM, _option("A pattern; may be repeated", "--regexp")] = ()
    include: Annotated[str | tuple[str, ...], _option("Glob like *.{ts,tsx}; ! excludes", "--glob")] = ""
    output_mode: Annotated[
        Literal["", "content", "definitions", "files_with_matches", "count"],
        _option("definitions adds the function around each hit"),
    ] = ""
    literal: Annotated[bool, _option("Take the pattern as plain text", "--fixed-strings")] = False
    no_ignore: Annotated[bool, _option("Include ignored files", "-u", "--unrestricted")] = False
    all: Annotated[bool, _option("Print every matching line, not one page")] = False
    file: Annotated[tuple[str, ...], _option("Read patterns from a file, one a line", "-f")] = ()
    smart_case: Annotated[bool, _option("Ignore case unless the pattern has a capital", "-S")] = False
    case_sensitive: Annotated[bool, _option("Match case (the default)", "-s")] = False
    word_regexp: Annotated[bool, _option("Match whole words", "-w")] = False
    line_regexp: Annotated[bool, _option("Match whole lines", "-x")] = False
    invert_match: Annotated[bool, _option("Select the lines that do not match", "-v")] = False
    max_count: Annotated[Count | None, _option("Most lines to select in each file", "-m")] = None
    type: Annotated[tuple[str, ...], _option("Search only files of a ripgrep type, such as py", "-t")] = ()
    type_not: Annotated[tuple[str, ...], _option("Leave out files of a type", "-T")] = ()
    max_depth: Annotated[Count | None, _option("Most directory levels to search", "-d")] = None
    hidden: Annotated[bool, _option("Search hidden files (the default)", "-.")] = False
    no_hidden: Annotated[bool, _option("Leave out hidden files")] = False
    after_context: Annotated[Count | None, _option("Lines after each hit", "-A")] = None
    before_context: Annotated[Count | None, _option("Lines before each hit", "-B")] = None
    files_with_matches: Annotated[bool, _option("Print the names of the files that match", "-l")] = False
    files_without_match: Annotated[bool, _option("Print the names of the files that do not")] = False
    files: Annotated[bool, _option("Print the names of all files; takes no pattern")] = False
    count: Annotated[bool, _option("Count each file's matching lines", "-c")] = False
    count_matches: Annotated[bool, _option("Count each file's matches")] = False
    only_matching: Annotated[bool, _option("Print only the matched text", "-o")] = False
    quiet: Annotated[bool, _option("Print nothing; the exit code tells", "-q")] = False
    no_anchors: Annotated[bool, _option("Print every line as ripgrep does into a pipe")] = False
    line_number: Annotated[bool, _option("Number the lines that have no anchor", "-n")] = False
    no_line_number: Annotated[bool, _accepted("-N")] = False
    no_heading: Annotated[bool, _option("Put the file's name on each row")] = False
    with_filename: Annotated[bool, _accepted("-H")] = False
    no_filename: Annotated[bool, _option("Leave out the files' names", "-I")] = False
    null: Annotated[bool, _option("End each file's name with NUL, for xargs -0", "-0")] = False
    heading: Annotated[bool, _accepted()] = False
    pcre2: Annotated[bool, _accepted("-P")] = False
    no_config: Annotated[bool, _accepted()] = False
    sort: Annotated[Literal["", "path", "none"], _accepted()] = ""
    color: Annotated[Literal["", "auto", "never"], _accepted()] = ""

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(filter(None, grep.listed(self.path)))

    @property
    def lines_before(self) -> int:
        return self.context if self.before_context is None else self.before_context

    @property
    def lines_after(self) -> int:
        return self.context if self.after_context is None else self.after_context

    @property
    def lists_names(self) -> bool:
        asked = self.files_with_matches or self.output_mode == "files_with_matches"
        return self.files or self.files_without_match or (asked and not self.lists_counts)

    @property
    def lists_counts(self) -> bool:
        return self.count or self.count_matches or self.output_mode == "count"

    @property
    def shows_anchors(self) -> bool:
        """Whether lines are printed with their anchors. All other output has ripgrep's form, and is not paged."""
        is_plain = self.no_anchors or self.no_line_number or self.only_matching
        return not (is_plain or self.lists_names or self.lists_counts or self.quiet)

    @property
    def shows_definitions(self) -> bool:
        return self.labels or self.output_mode == "definitions"

    def for_grep_tool(self) -> grep.GrepArguments:
        """Return the arguments that the `grep` tool has too."""
        values = structs.asdict(self)
        return grep.GrepArguments(**{name: values[name] for name in grep.GrepArguments.__struct_fields__})


def _run(arguments: ShellGrepArguments, context: Context) -> Result:
    from ocbb.tools.shell_grep.search import run

    return run(arguments, context)


TOOL = Tool(
    name="grep",
    description="Search file contents, with ripgrep's options. Hits are ANCHOR|text rows, ready for `ocbb edit`, "
    "50 to a page. Names, counts, -o and --no-anchors are printed whole, in ripgrep's form. With no path, piped input "
    "is searched.\n\nExit codes: 0 for a match, 1 for none, 2 for an error.",
    arguments=ShellGrepArguments,
    effect="read",
    run=_run,
    positional=("pattern", "path"),
    uses_index=True,
    examples=("-i todo src", "-w -t py -A 3 timeout", "-l0 old_name | xargs -0 wc -l", "'def main' --labels"),
)
