"""Running `ocbb grep` on standard input. Such lines have no anchors, so ripgrep itself reads and prints them."""

import sys

from ocbb import process
from ocbb.binaries import catalog, locate
from ocbb.core.context import Context
from ocbb.errors import OcbbError
from ocbb.tools.shell_grep import ShellGrepArguments, patterns

# The fields whose names, with dashes, are ripgrep's own options.
_SWITCHES = (
    *("ignore_case", "smart_case", "word_regexp", "line_regexp", "invert_match", "multiline", "pcre2", "quiet"),
    *("only_matching", "count_matches", "files_without_match", "line_number", "with_filename", "null"),
)


def command(arguments: ShellGrepArguments, context: Context) -> list[str]:
    """Return the ripgrep command that searches standard input."""
    if len(arguments.paths) > 1:
        raise OcbbError("Search either standard input (-) or paths, not both.")
    if arguments.shows_definitions or arguments.offset:
        raise OcbbError("Piped input has no definitions and no pages. To search files, give a path such as `.`.")
    flags = [f"--{name.replace('_', '-')}" for name in _SWITCHES if getattr(arguments, name)]
    flags += [f"--before-context={arguments.lines_before}", f"--after-context={arguments.lines_after}"]
    if arguments.literal:
        flags.append("--fixed-strings")
    if arguments.lists_counts and not arguments.count_matches:
        flags.append("--count")
    if arguments.lists_names and not arguments.files_without_match:
        flags.append("--files-with-matches")
    if (most := arguments.head_limit or arguments.max_count) is not None:
        flags.append(f"--max-count={most}")
    if arguments.color:
        flags.append(f"--color={arguments.color}")
    flags += [f"--regexp={pattern}" for pattern in patterns.given(arguments, context)] or ["-e", patterns.NOTHING]
    return [locate.require(catalog.RG).path, "--no-config", "--engine=auto", "--line-buffered", *flags, "--", "-"]


def search(argv: list[str]) -> int:
    """Run the command, which prints the selected lines as they arrive, and return its exit code."""
    child = process.spawn(argv, stdin=sys.stdin.buffer, stdout=sys.stdout.buffer, stderr=sys.stderr.buffer)
    try:
        code = child.wait()
    finally:
        child.kill()
    return code if code in (0, 1) else 2
