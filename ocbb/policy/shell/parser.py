"""Splits a shell script into its simple commands, with what can be known of each without running anything."""

import contextlib
import copy
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import tree_sitter
import tree_sitter_bash
from tree_sitter import Node

from ocbb import invocation
from ocbb.core.context import Project
from ocbb.core.events import ToolCall
from ocbb.policy.shell import loops, wrappers
from ocbb.policy.shell.loops import source_text
from ocbb.workspace import from_shell

# The environment variables whose values the parser is given.
INHERITED = ("HOME", "EDITOR", "VISUAL", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR", "KUBE_EDITOR")
_BASH = tree_sitter.Language(tree_sitter_bash.language())
_SHELLS = {"sh", "bash", "zsh", "dash", "ksh"}
_CHAINS = {"list", "pipeline", "redirected_statement"}
_PLAIN_LISTS = {"program", "subshell", "compound_statement"}
_PIPES = {"|", "|&"}
_OPERATORS = {"&&", "||", ";", "&", *_PIPES}
_SUBSTITUTIONS = {"command_substitution", "process_substitution"}
_WRITING_REDIRECTS = {">", ">>", ">|", "&>", "&>>"}
_VARIABLE = re.compile(
    r"""
      \$ (?P<bare>\w+)                          # $NAME
    | \$\{ (?P<braced> \w+ (?:\[[@*]\])? ) (?: :?\?[^}]* )? \}  # ${NAME}, ${NAME[@]} or ${NAME:?message}
    | \$\(pwd\)
    """,
    re.VERBOSE,
)
_ESCAPE_OR_VARIABLE = re.compile(r'\\ (?P<escaped>[$`"\\]) |' + _VARIABLE.pattern, re.VERBOSE)
_MOST_UNROLLED = 1000  # commands; nested loops multiply
_LONGEST_VALUE = 4096  # longer values stay unexpanded, because each `A=$A$A` would double the text


class DirectoryChange(NamedTuple):
    """A change of directory."""

    origin: str
    target: str


class Command(NamedTuple):
    """One simple command. An expansion whose value is unknown stays in its word as it was written; see `is_known`."""

    words: tuple[str, ...]
    directory: str | None  # None if it cannot be known
    variables: Mapping[str, str]
    writes: tuple[str, ...] = ()  # the targets of its redirections
    captured: bool = False  # its output goes to a pipe, a file or a substitution
    decisive: bool = True  # the script cannot succeed unless this ran and succeeded
    background: bool = False
    nested: bool = False  # another shell runs it
    function: str = ""  # the function whose body it is in
    overwrites: tuple[str, ...] = ()  # those of `writes` that are not appended to
    unchecked_move: DirectoryChange | None = None  # the last `cd`, if this command runs even when that has failed


class _Item(NamedTuple):
    """One element of a list of commands: a simple command, a subshell, a loop or the like."""

    node: Node
    redirects: list[Node]
    operators: list[str]  # the one that follows it, if any


def is_known(word: str) -> bool:
    """Whether the word has no expansion left in it."""
    return "$" not in word and "`" not in word


def located(path: str, directory: str | None) -> str | None:
    """Return a word as an absolute path, if that can be known."""
    if not is_known(path) or not (directory or os.path.isabs(path)):
        return None
    return re.sub("^//", "/", os.path.normpath(os.path.join(directory or "", from_shell(path))))


def parse(script: str, directory: str, variables: Mapping[str, str], *, unroll: bool = False) -> list[Command]:
    """Return the script's simple commands, in the order of the text.

    Quoted text, comments and here-documents are not commands, unless they are given to a shell to run. With `unroll`, a
    loop that treats all its values alike gives its commands once for each value, and arrays are expanded.
    """
    found: list[Command] = []
    with contextlib.suppress(RecursionError):  # in a script nested hundreds deep, the outer commands are still found
        _Shell(found, directory, variables, unroll).script(script, Command((), None, {}))
    return found


def parse_call(call: ToolCall, project: Project) -> list[Command]:
    """Return the simple commands that a tool call would run."""
    environment = invocation.environ()
    # Other variables stay unexpanded, so that no secret's value can reach a message.
    known = {name: environment[name] for name in INHERITED if name in environment}
    return parse(call.command or "", project.workspace.resolve(call.directory), known)


class _Shell:
    """Walks the syntax tree as one shell process would run it, following its directory and its variables.

    Each method's `around` is a `Command` without words. It holds what the enclosing constructs imply for the commands
    inside them, such as that their output is captured.
    """

    def __init__(self, found: list[Command], directory: str | None, variables: Mapping[str, str], unroll: bool) -> None:
        self._found = found
        self._unroll = unroll
        self._directory = directory
        self._variables = variables
        self._unchecked_move: DirectoryChange | None = None
        self._exits_on_error = False

    def script(self, text: str, around: Command) -> None:
        self._sequence(tree_sitter.Parser(_BASH).parse(text.encode(errors="replace")).root_node, around)

    def _fork(self) -> "_Shell":
        """Return a subshell, whose changes of directory and variables do not reach this one."""
        return copy.copy(self)

    def _sequence(self, parent: Node, around: Command) -> None:
        items = _flatten(parent)
        operators = [item.operators[0] if item.operators else ";" for item in items]
        first_decisive = _first_decisive(operators)
        in_background = _in_background(operators)
        move = None  # a `cd` whose failure would stop only the rest of its own `&&` chain
        for index, item in enumerate(items):
            piped = operators[index] in _PIPES
            here = around._replace(
                captured=around.captured or piped,
                decisive=around.decisive and index >= first_decisive and not piped,
                background=around.background or in_background[index],
            )
            shell = self._fork() if piped else self
            origin = self._directory
            source = items[index - 1].node if index and operators[index - 1] in _PIPES else None
            shell._item(item, here, source)
            if origin and self._directory and self._directory != origin and item.node.type == "command":
                following = source_text(items[index + 1].node) if index + 1 < len(items) else ""
                stops = operators[index] == ";" and self._exits_on_error
                handled = operators[index] == "||" and following not in ("true", ":")
                move = (
                    None
                    if stops or handled or parent.type not in _PLAIN_LISTS
                    else DirectoryChange(origin, self._directory)
                )
            if move and operators[index] == ";":
                self._unchecked_move, move = move, None

    def _item(self, item: _Item, around: Command, source: Node | None = None) -> None:
        """Collect an item's commands. `source` is what a pipe feeds it from."""
        node = item.node
        writes, overwrites, late_arguments, standard_input = [], [], [], None
        for redirect in [*item.redirects, *node.children_by_field_name("redirect")]:
            targets = [self._word(target) for target in redirect.children_by_field_name("destination")]
            # The grammar takes arguments that follow a redirection for more targets.
            late_arguments += targets[1:]
            if any(child.type in _WRITING_REDIRECTS for child in redirect.children):
                writes += targets[:1]
                if not any(child.type.endswith(">>") for child in redirect.children):
                    overwrites += targets[:1]
            for child in redirect.named_children:
                if child.type == "heredoc_body" or redirect.type == "herestring_redirect":
                    standard_input = self._word(child)
                if child.type not in _CHAINS and child.type != "command":
                    self._substitutions(child, around)
        around = around._replace(writes=(*around.writes, *writes), captured=around.captured or bool(writes))
        around = around._replace(overwrites=tuple(overwrites))
        if node.type == "command":
            self._command(node, late_arguments, standard_input, around)
        elif node.type in ("variable_assignment", "variable_assignments", "declaration_command"):
            self._substitutions(node, around)
            self._variables = self._assigned([node, *node.children])
        elif node.type == "subshell":
            self._fork()._sequence(node, around)
        elif node.type == "compound_statement":
            self._sequence(node, around)
        elif node.type == "function_definition":
            name = source_text(node.child_by_field_name("name"))
            self._fork()._sequence(node, around._replace(decisive=False, function=name))
        elif node.type in _SUBSTITUTIONS:
            self._fork()._sequence(node, around._replace(decisive=False, captured=True, writes=()))
        else:
            self._construct(item, around._replace(decisive=False), source)

    def _construct(self, item: _Item, around: Command, source: Node | None) -> None:
        """Collect the commands of a loop, a condition or the like."""
        node = item.node
        name, values = loops.values(node, source, item.redirects, self._word) if self._unroll else ("", [])
        # Unless the loop is unrolled, the value of its variable is unknown.
        name = name or source_text(node.child_by_field_name("variable"))
        for value in values:
            if len(self._found) < _MOST_UNROLLED:
                self._fork()._bound(name, value)._sequence(node, around)
        self._variables = {other: value for other, value in self._variables.items() if other != name}
        self._sequence(node, around)

    def _bound(self, name: str, value: str) -> "_Shell":
        self._variables = {**self._variables, name: value}
        return self

    def _command(self, node: Node, late_arguments: list[str], standard_input: str | None, around: Command) -> None:
        parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        for part in node.named_children:
            if not part.type.endswith("_redirect"):
                self._substitutions(part, around)
        # An empty variable without quotes leaves no word behind.
        parts = [part for part in parts if not part.type.endswith("expansion") or self._word(part)]
        words = (*map(self._word, parts), *late_arguments)
        around = around._replace(unchecked_move=self._unchecked_move)
        command = around._replace(words=words, directory=self._directory, variables=self._assigned(node.children))
        self._found.append(command)
        inner = unwrapped(command)
        name, arguments = wrappers.program(inner.words), inner.words[1:]
        if name in ("cd", "pushd", "popd"):
            self._change_directory(name, arguments)
        elif name == "set" and any(re.fullmatch(r"-[a-z]*e[a-z]*|errexit", word) for word in arguments):
            self._exits_on_error = True
        elif name == "eval":
            self.script(" ".join(arguments), around)
        elif name in _SHELLS and (script := _script_given(arguments, standard_input)):
            shell = _Shell(self._found, inner.directory, inner.variables, self._unroll)
            shell.script(script, around._replace(nested=True))

    def _change_directory(self, name: str, arguments: Sequence[str]) -> None:
        target = next((word for word in arguments if word == "-" or not word.startswith("-")), None)
        if target == "":  # the shell stays where it is, and reports no error
            return
        self._unchecked_move = None
        if name == "cd" and target is None:
            target = self._variables.get("HOME")
        # Earlier directories are not followed, so after `cd -` or `popd` the directory is unknown.
        self._directory = located(target, self._directory) if target and target != "-" else None

    def _substitutions(self, node: Node, around: Command) -> None:
        """Collect the commands in each `$(...)` or `<(...)` under a node."""
        if node.type in _SUBSTITUTIONS:
            self._item(_Item(node, [], []), around)
        else:
            for child in node.named_children:
                self._substitutions(child, around)

    def _assigned(self, nodes: list[Node]) -> Mapping[str, str]:
        """Return this shell's variables, with the assignments among the nodes applied."""
        values = {
            source_text(node.child_by_field_name("name")): "".join(
                map(self._word, node.children_by_field_name("value"))
            )
            for node in nodes
            if node.type == "variable_assignment"
        }
        for node in nodes if self._unroll else ():
            values |= loops.array(node, self._word)
        return {**self._variables, **values} if values else self._variables

    def _word(self, node: Node, *, first: bool = True) -> str:
        """Return a word without its quotes, and with known variables expanded. `first` says that it starts here."""
        text = source_text(node)
        match node.type:
            case "command_name" | "concatenation":
                return "".join(self._word(part, first=index == 0) for index, part in enumerate(node.children))
            case "word":
                unescaped = re.sub(r"\\(.)", r"\1", text)
                if first and (text == "~" or text.startswith("~/")):
                    return self._variables.get("HOME", "$HOME") + unescaped[1:]
                return unescaped
            case "raw_string" | "ansi_c_string":
                return text.removeprefix("$")[1:-1]
            case "string":
                return _ESCAPE_OR_VARIABLE.sub(self._expand, text[1:-1])
            case "simple_expansion" | "expansion" | "command_substitution":
                return _VARIABLE.sub(self._expand, text) if _VARIABLE.fullmatch(text) else text
        return text

    def _expand(self, found: re.Match[str]) -> str:
        if found.lastgroup == "escaped":
            return found["escaped"]
        name = found["bare"] or found["braced"] or "PWD"  # the remaining case is `$(pwd)`
        value = self._directory if name == "PWD" else self._variables.get(name)
        return value if value is not None and len(value) < _LONGEST_VALUE else found[0]


def unwrapped(command: Command, table: wrappers.Table = wrappers.PREFIXES) -> Command:
    """Return the command that `sudo`, `env`, `timeout` and their like go on to run."""
    while step := wrappers.peel(command.words, table):
        directory = located(step.directory, command.directory) if step.directory else command.directory
        variables = {**command.variables, **step.variables}
        command = command._replace(words=step.words, directory=directory, variables=variables)
    return command


def _first_decisive(operators: Sequence[str]) -> int:
    """Return the index of the item from which on every pipeline has to succeed for the whole list to succeed.

    `operators` has the operator that follows each item. A failure before the last `;`, `&` or `||` goes unnoticed.
    """
    start = 0
    for index, operator in enumerate(operators):
        if operator in ("&", "||") or (operator == ";" and index < len(operators) - 1):
            start = index + 1
    if start and operators[start - 1] == "||":
        # The pipeline after `||` may not run at all.
        for index in range(start, len(operators)):
            if operators[index] not in _PIPES:
                return index + 1
    return start


def _in_background(operators: Sequence[str]) -> list[bool]:
    """Say for each item whether it runs in the background: `&` applies to everything since the last `;`."""
    flags = []
    detached = False
    for operator in reversed(operators):
        if operator in ("&", ";"):
            detached = operator == "&"
        flags.append(detached)
    return flags[::-1]


def _script_given(arguments: Sequence[str], standard_input: str | None) -> str | None:
    """Return the text that a shell with these arguments runs, or None if it runs a file."""
    for index, word in enumerate(arguments):
        if re.fullmatch(r"-[a-z]*c[a-z]*", word):
            return next((later for later in arguments[index + 1 :] if not later.startswith("-")), None)
    return standard_input if all(word.startswith("-") for word in arguments) else None


def _flatten(parent: Node) -> list[_Item]:
    """List the items under a node, without the grammar's nesting: it binds `|` and `>` more loosely than a shell."""
    items: list[_Item] = []
    pending = list(reversed(parent.children))
    while pending:
        node = pending.pop()
        if node.type in _CHAINS:
            pending += reversed(node.children)
        elif node.type.endswith("_redirect") and items:
            items[-1].redirects.append(node)
            pending += reversed(list(_continuation(node)))
        elif node.type in _OPERATORS and items:
            items[-1].operators.append(node.type)
        elif node.is_named and node.type != "comment":
            items.append(_Item(node, [], []))
    return items


def _continuation(redirect: Node) -> Iterator[Node]:
    """Yield what follows `<<EOF` on its line, which the grammar files under the redirection."""
    if redirect.type == "heredoc_redirect":
        kinds = {*_CHAINS, *_OPERATORS, "command", "file_redirect"}
        yield from (child for child in redirect.children if child.type in kinds)
