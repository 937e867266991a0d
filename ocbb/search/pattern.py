"""Checking an ast-grep pattern and its rewrite before any file is parsed."""

import re
from typing import NamedTuple

from ocbb.errors import OcbbError
from ocbb.languages import Language
from ocbb.search import syntax_trees
from ocbb.search.astgrep import AstGrep, cause
from ocbb.search.query import MAX_LENGTH

_VARIABLE = re.compile(r"(\$\$\$|\$\$|\$)([A-Z_][A-Z0-9_]*)|\$\$\$")
# Names and strings must match to the letter. Keywords are left out, because error recovery invents them.
_LEAF = re.compile(
    r"^ *(?:\w*identifier|\w*name|word|constant|variable|alias|string_(?:content|fragment|scalar)) (.+)$", re.MULTILINE
)
_REST_OF_LIST = re.compile(r",\s*\$\$\$[A-Z0-9_]*(?=\s*\))")
_MAX_OPTIONAL_RESTS = 4  # Each one doubles the number of forms.
_STRING = re.compile(r'"(?:\\.|[^"\\])*"')
_CALL = re.compile(r"(?!(?:if|for|while|switch|return|sizeof|typeof|func|import|var|const)\b)[\w$.:>-]+\(")
# Alone, these fragments parse as something else: `f(x)` in C is a macro type, in Go a conversion.
_CALL_CONTEXTS = {
    "c": "void _() { %s; }",
    "cpp": "void _() { %s; }",
    "dart": "void _() { %s; }",
    "go": "func _() { %s }",
    "solidity": "function _() { %s; }",
}
_FRAGMENTS = {
    "json": (r'("[^"]*"|\$\w+)\s*:.+', "{ %s }", "pair"),
    "css": (r"[\w$-]+\s*:\s[^{}]+", "_ { %s }", "declaration"),
    "typescript": (r"[\w$.]+<.+>", "let _: %s", "generic_type"),
    "tsx": (r"[\w$.]+<.+>", "let _: %s", "generic_type"),
}


# A pattern as a rule takes it: plain text, or a `context` that holds it and the `selector` of its node.
Form = str | dict[str, str]


class Pattern(NamedTuple):
    """A pattern that ast-grep accepts, and what is known of its matches."""

    text: str
    form: Form
    words: tuple[str, ...]  # every match holds these; longest first
    incomplete: bool  # it parsed only through error recovery


def prepare(astgrep: AstGrep, text: str, language: Language) -> Pattern:
    """Check a pattern with ast-grep, and choose the form that matches what its author means."""
    if not text.strip() or "\0" in text or len(text) > MAX_LENGTH:
        raise OcbbError(f"The pattern must be code, without NUL characters and of at most {MAX_LENGTH:,} characters.")
    if language.name == "json" and re.search(r"\$[A-Z_]\w*\s*:|:\s*\$", _STRING.sub("", text)):
        raise OcbbError('In JSON, a variable for a key or a value goes in quotes and matches strings: "name": "$A".')
    complaint = ""
    text = f"{text.strip()} $$$" if lacks_body(text, language) else text.strip()
    for form in _forms(text, language):
        arguments: tuple[str, ...] = (f"--lang={language.name}", f"--pattern={text}")
        if isinstance(form, dict):
            arguments = (arguments[0], f"--pattern={form['context']}", f"--selector={form['selector']}")
        done = astgrep.run(["run", *arguments, "--stdin", "--debug-query=pattern"])
        if done.code in (0, 1) and "Debug Pattern:" in done.err:
            leaves = " ".join(leaf for leaf in _LEAF.findall(done.err) if "$" not in leaf and leaf in text)
            words = sorted(set(re.findall(r"\w{3,}", leaves, re.ASCII)), key=lambda word: (-len(word), word))
            incomplete = bool(re.search(r"^ *ERROR\b", done.err, re.MULTILINE))
            return Pattern(text, form, tuple(words[:3]), incomplete)
        complaint = cause(done.err)
    raise OcbbError(f"Invalid {language.name} pattern: {complaint} A pattern is one whole expression or statement.")


def shorter_forms(pattern: Pattern, language: Language) -> list[Form]:
    """The pattern without each choice of its final `, $$$`. To ast-grep, `f($A, $$$)` needs the comma."""
    source = pattern.form if isinstance(pattern.form, str) else pattern.form["context"]
    nodes = syntax_trees.walk(syntax_trees.parse_pattern(source, language))
    lists = [node for node in nodes if re.search("argument|parameter", node.kind())]
    commas = {syntax_trees.span(child)[0] for node in lists for child in node.children() if child.kind() == ","}
    rests = [found for found in _REST_OF_LIST.finditer(source) if found.start() in commas]
    texts = [source]
    for rest in reversed(rests[:_MAX_OPTIONAL_RESTS]):
        texts += [text[: rest.start()] + text[rest.end() :] for text in texts]
    return [text if isinstance(pattern.form, str) else pattern.form | {"context": text} for text in texts[1:]]


def lacks_body(text: str, language: Language) -> bool:
    """Return whether the pattern is a Python header alone. Its block is empty, and so matches nothing."""
    return language.name == "python" and text.rstrip().endswith(":")


def advice(text: str) -> str:
    """What to say of a pattern that found nothing and may be a regex."""
    regex_like = re.search(r"\\[wsdb(.]|\.[*+]|\w\|\w|^\^|\[\w-\w\]", text)
    return " It looks like a regex: a pattern is code, with $A for one node and $$$ for many." if regex_like else ""


def check_rewrite(text: str, rule: str, rewrite: str, language: Language) -> None:
    """Raise if a rewrite uses a variable that the pattern and the rule do not capture."""
    if "\0" in rewrite:
        raise OcbbError("The rewrite cannot hold a NUL character.")
    if lacks_body(text, language):
        raise OcbbError("The pattern needs a body. End both it and the rewrite with `: $$$BODY`.")
    variables = _VARIABLE.findall(f"{text} {rule}")
    bound = {(dollars == "$$$", name) for dollars, name in variables if name[:1] not in ("", "_")}
    for found in _VARIABLE.finditer(rewrite):
        if not found[2]:
            raise OcbbError("A bare $$$ captures nothing. Name it, like $$$ARGS, in both pattern and rewrite.")
        if (found[1] == "$$$", found[2]) not in bound:
            raise OcbbError(f"The rewrite uses {found[0]}, which the pattern does not capture, so it would be empty.")


def _forms(text: str, language: Language) -> list[Form]:
    """The ways to give a pattern to ast-grep, the most exact first."""
    forms: list[Form] = []
    if language.name in _CALL_CONTEXTS and _CALL.match(text) and text.endswith(")"):
        forms += _in_context(text, _CALL_CONTEXTS[language.name], language)
    if language.name in _FRAGMENTS:
        shape, context, kind = _FRAGMENTS[language.name]
        if re.fullmatch(shape, text, re.DOTALL):
            # A CSS declaration may have more values before its semicolon, or no semicolon.
            forms.append({"context": context % text.removesuffix(";"), "selector": kind})
    return [*forms, text]


def _in_context(text: str, context: str, language: Language) -> list[Form]:
    """The pattern inside a function, with the selector for the node that is all of it.

    Not all that looks like a call is one: in `static_assert(is_ok($A))` the first call is `is_ok($A)`.
    """
    start = context.index("%s")
    root = syntax_trees.parse_pattern(context % text, language)
    for stop in (start + len(text), start + len(text) + 1):  # A statement takes in its semicolon.
        whole = [node for node in syntax_trees.walk(root) if syntax_trees.span(node) == (start, stop)]
        if whole and whole[-1].kind() != "ERROR":
            selected = root.find(kind=whole[-1].kind())
            if selected and syntax_trees.span(selected) == (start, stop):
                return [{"context": context % text, "selector": selected.kind()}]
    return []
