"""The simple commands in a shell script, each with what can be known of it without running anything."""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import tree_sitter
import tree_sitter_bash
from tree_sitter import Node

from ocbb import invocation
from ocbb.core.context import Project
from ocbb.core.events import ToolCall
from ocbb.policy.shell import wrappers

INHERITED = ("HOME", "EDITOR", "VISUAL", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR", "KUBE_EDITOR", "MANPAGER", "PAGER")
_BASH = tree_sitter.Language(tree_sitter_bash.language())
_SHELLS = {"sh", "bash", "zsh", "dash", "ksh"}
_CHAINS = {"list", "pipeline", "redirected_statement"}
_PIPES = {"|", "|&"}
_OPERATORS = {"&&", "||", ";", "&", *_PIPES}
_SUBSTITUTIONS = {"command_substitution", "process_substitution"}
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)(?::?\?[^}]*)?\}|\$\((pwd)\)")


class Command(NamedTuple):
    """An expansion whose value is unknown stays in its word as it was written: see `is_known`."""

    words: tuple[str, ...]
    directory: str | None
    variables: Mapping[str, str]
    writes: tuple[str, ...] = ()  # the targets of its redirections
    captured: bool = False  # its output goes to a pipe, a file or a substitution
    decisive: bool = True  # the script cannot succeed unless this ran and succeeded
    background: bool = False
    nested: bool = False  # another shell runs it
    function: str = ""  # the function whose body it is in


class _Item(NamedTuple):
    node: Node
    redirects: list[Node]
    after: list[str]  # the operator that follows, if any


def is_known(word: str) -> bool:
    return "$" not in word and "`" not in word


def located(path: str, directory: str | None) -> str | None:
    """A word as an absolute path, if that can be known."""
    if not is_known(path) or not (directory or os.path.isabs(path)):
        return None
    return re.sub("^//", "/", os.path.normpath(os.path.join(directory or "", path)))


def parse(script: str, directory: str, variables: Mapping[str, str]) -> list[Command]:
    """In the order of the text. Quoted text, comments and here-documents are no commands, unless a shell gets them."""
    found: list[Command] = []
    with contextlib.suppress(RecursionError):  # hundreds of levels deep: the outer ones are still judged
        _Shell(found, directory, variables).script(script, Command((), None, {}))
    return found


def parse_call(call: ToolCall, project: Project) -> list[Command]:
    """Return the simple commands that a tool call would run."""
    environment = invocation.environ()
    # Other variables stay unexpanded, so that no secret's value can reach a message.
    known = {name: environment[name] for name in INHERITED if name in environment}
    return parse(call.command or "", project.workspace.resolve(call.directory), known)


class _Shell:
    """One shell process. A `Command` without words carries the surroundings down the tree."""

    def __init__(self, found: list[Command], directory: str | None, variables: Mapping[str, str]) -> None:
        self._found = found
        self._directory = directory
        self._variables = variables

    def script(self, text: str, around: Command) -> None:
        self._sequence(tree_sitter.Parser(_BASH).parse(text.encode(errors="replace")).root_node, around)

    def _fork(self) -> "_Shell":
        return _Shell(self._found, self._directory, self._variables)

    def _sequence(self, parent: Node, around: Command) -> None:
        items = _flatten(parent)
        operators = [item.after[0] if item.after else ";" for item in items]
        # Past the last `;`, `&` or `||`, every pipeline's last command has to succeed for the whole to.
        breaks = [
            index for index, it in enumerate(operators) if it in ("&", "||") or (it == ";" and index < len(items) - 1)
        ]
        start = breaks[-1] + 1 if breaks else 0
        if breaks and operators[breaks[-1]] == "||":
            start = next((it + 1 for it in range(start, len(items)) if operators[it] not in _PIPES), start)
        detached, background = False, []
        for operator in reversed(operators):
            detached = operator == "&" or (detached and operator != ";")
            background.append(detached)
        for index, item in enumerate(items):
            piped = operators[index] in _PIPES
            here = around._replace(
                captured=around.captured or piped,
                decisive=around.decisive and index >= start and not piped,
                background=around.background or background[-1 - index],
            )
            (self._fork() if piped else self)._item(item, here)

    def _item(self, item: _Item, around: Command) -> None:
        node = item.node
        redirects = [*item.redirects, *node.children_by_field_name("redirect")]
        writes, late, given = [], [], None
        for redirect in redirects:
            targets = [self._word(it) for it in redirect.children_by_field_name("destination")]
            # The grammar takes arguments that follow a redirection for more targets.
            late += targets[1:]
            if any(child.type in (">", ">>", ">|", "&>", "&>>") for child in redirect.children):
                writes += targets[:1]
            for child in redirect.named_children:
                if child.type == "heredoc_body" or redirect.type == "herestring_redirect":
                    given = self._word(child)
                if child.type not in _CHAINS and child.type != "command":
                    self._substitutions(child, around)
        around = around._replace(writes=(*around.writes, *writes), captured=around.captured or bool(writes))
        if node.type == "command":
            self._command(node, late, given, around)
        elif node.type in ("variable_assignment", "variable_assignments", "declaration_command"):
            self._substitutions(node, around)
            self._variables = self._assigned([node, *node.children])
        elif node.type in ("subshell", "compound_statement"):
            (self._fork() if node.type == "subshell" else self)._sequence(node, around)
        elif node.type == "function_definition":
            name = _text(node.child_by_field_name("name"))
            self._fork()._sequence(node, around._replace(decisive=False, function=name))
        elif node.type in _SUBSTITUTIONS:
            self._fork()._sequence(node, around._replace(decisive=False, captured=True, writes=()))
        else:
            if variable := node.child_by_field_name("variable"):
                self._variables = {k: v for k, v in self._variables.items() if k != _text(variable)}
            self._sequence(node, around._replace(decisive=False))

    def _command(self, node: Node, late: list[str], given: str | None, around: Command) -> None:
        parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        for part in node.named_children:
            if not part.type.endswith("_redirect"):
                self._substitutions(part, around)
        words = (*map(self._word, parts), *late)
        command = around._replace(words=words, directory=self._directory, variables=self._assigned(node.children))
        self._found.append(command)
        inner = unwrapped(command)
        name, arguments = wrappers.program(inner.words), inner.words[1:]
        if name in ("cd", "pushd", "popd"):
            target = next((it for it in arguments if it == "-" or not it.startswith("-")), None)
            target = self._variables.get("HOME") if name == "cd" and target is None else target
            self._directory = located(target, self._directory) if target and target != "-" else None
        elif name == "eval":
            self.script(" ".join(arguments), around)
        elif name in _SHELLS:
            flag = next((at for at, it in enumerate(arguments) if re.fullmatch(r"-[a-z]*c[a-z]*", it)), None)
            if flag is not None:
                given = next((it for it in arguments[flag + 1 :] if not it.startswith("-")), None)
            elif not all(it.startswith("-") for it in arguments):
                given = None
            if given:
                _Shell(self._found, inner.directory, inner.variables).script(given, around._replace(nested=True))

    def _substitutions(self, node: Node, around: Command) -> None:
        if node.type in _SUBSTITUTIONS:
            self._item(_Item(node, [], []), around)
        else:
            for child in node.named_children:
                self._substitutions(child, around)

    def _assigned(self, nodes: list[Node]) -> Mapping[str, str]:
        values = {
            _text(node.child_by_field_name("name")): "".join(map(self._word, node.children_by_field_name("value")))
            for node in nodes
            if node.type == "variable_assignment"
        }
        return {**self._variables, **values} if values else self._variables

    def _word(self, node: Node, *, first: bool = True) -> str:
        text = _text(node)
        match node.type:
            case "command_name" | "concatenation":
                return "".join(self._word(it, first=not at) for at, it in enumerate(node.children))
            case "word":
                if first and (text == "~" or text.startswith("~/")):
                    text = self._variables.get("HOME", "$HOME") + text[1:]
                return re.sub(r"\\(.)", r"\1", text)
            case "raw_string" | "ansi_c_string":
                return text.removeprefix("$")[1:-1]
            case "string":
                return re.sub(rf'\\([$`"\\])|{_VARIABLE.pattern}', self._expand, text[1:-1])
            case "simple_expansion" | "expansion" | "command_substitution":
                return _VARIABLE.sub(self._expand, text) if _VARIABLE.fullmatch(text) else text
        return text

    def _expand(self, found: re.Match[str]) -> str:
        name = found[found.lastindex or 0]
        if found[0].startswith("\\"):
            return name
        value = self._directory if name == "PWD" or found[0] == "$(pwd)" else self._variables.get(name)
        # Each `A=$A$A` would double the text.
        return value if value is not None and len(value) < 4096 else found[0]


def unwrapped(command: Command, table: wrappers.Table = wrappers.PREFIXES) -> Command:
    """The command that `sudo`, `env`, `timeout` and their like go on to run."""
    while step := wrappers.peel(command.words, table):
        directory = located(step.directory, command.directory) if step.directory else command.directory
        variables = {**command.variables, **step.variables}
        command = command._replace(words=step.words, directory=directory, variables=variables)
    return command


def _flatten(parent: Node) -> list[_Item]:
    """The grammar binds `|` and `>` more loosely than the shell does, so its nesting of chains is dropped."""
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
            items[-1].after.append(node.type)
        elif node.is_named and node.type != "comment":
            items.append(_Item(node, [], []))
    return items


def _continuation(redirect: Node) -> Iterator[Node]:
    """What follows `<<EOF` on its line, which the grammar files under the redirection."""
    if redirect.type == "heredoc_redirect":
        yield from (it for it in redirect.children if it.type in {*_CHAINS, *_OPERATORS, "command", "file_redirect"})


def _text(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""
