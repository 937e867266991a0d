"""Rewrites checked against Python's own parser, and by undoing them on real code."""

import ast
import random
import sysconfig
from pathlib import Path

import pytest

from tests.support import round_trip
from tests.support.tools import ROOT

FORMS = [
    *("{} + {}", "{} - {}", "{} * {}", "{} ** {}", "{} < {}", "{} and {}", "{} or {}", "{} if {} else c"),
    *("-{}", "not {}", "{}.name", "{}[{}]", "lambda: {}", "g({}, {})", "[{}, {}]"),
]


def expression(generator, depth):
    if depth == 0:
        return generator.choice(["a", "b", "1", "'''x\n  y'''"])
    form = generator.choice([*FORMS, *["f({}, {})"] * 6])
    return form.format(*(f"({expression(generator, generator.randrange(depth))})" for _ in range(2)))


class Substitution(ast.NodeTransformer):
    """The same rewrite, made on the tree."""

    def __init__(self, form):
        self.form = form

    def visit_Call(self, node):
        self.generic_visit(node)
        if getattr(node.func, "id", None) != "f":
            return node
        return ast.parse(self.form.format(*(f"({ast.unparse(argument)})" for argument in node.args))).body[0].value


def meaning(tree):
    """Each statement's text, with `(a and b) and c` written as `a and b and c`."""
    for node in ast.walk(tree):
        while isinstance(node, ast.BoolOp) and type(getattr(node.values[0], "op", None)) is type(node.op):
            node.values[:1] = node.values[0].values
    return ast.unparse(tree).split("\n")


@pytest.mark.parametrize("form", FORMS)
def test_a_rewrite_means_what_substitution_in_the_tree_means(box, form):
    generator = random.Random(form)
    source = ast.unparse(ast.parse("".join(f"x = {expression(generator, 4)}\n" for _ in range(40))))
    box.write("a.py", source)
    rewrite = form.format("$A", "$B")
    reply = box.text("ast_grep_replace", pattern="f($A, $B)", rewrite=rewrite, lang="py", dryRun=False)
    assert "left alone" not in reply
    assert meaning(ast.parse(box.bytes("a.py"))) == meaning(Substitution(form).visit(ast.parse(source)))


def sample(box, directory, suffix):
    """Copy a few real files, half of them with CRLF."""
    paths = [path for path in sorted(directory.glob(f"*{suffix}")) if 4000 < path.stat().st_size < 30_000]
    for number, path in enumerate(random.Random(1).sample(paths, 8)):
        box.write(f"{number}{suffix}", path.read_bytes().replace(b"\n", b"\r\n" if number % 2 else b"\n"))


@pytest.mark.parametrize(
    ("lang", "pattern", "rewrite"),
    [
        ("python", "$A.$F($$$B)", "marked($A).$F($$$B)"),
        ("python", "if $C: $$$B", "if marked($C): $$$B"),
        ("python", "def $F(self, $$$A): $$$B", "def $F(renamed, $$$A): $$$B"),
        ("javascript", "if ($C) { $$$B }", "if (marked($C)) { $$$B }"),
        ("javascript", "const $A = $B", "const $A = marked($B)"),
    ],
)
def test_a_rewrite_and_its_inverse_restore_real_code(box, lang, pattern, rewrite):
    if lang == "python":
        sample(box, Path(sysconfig.get_path("stdlib")), ".py")
    else:
        sample(box, ROOT / "tests/hosts/node_modules/eslint/lib/rules", ".js")
    counts = round_trip.trial(box, lang, pattern, rewrite)
    assert counts.matches > 15
    assert counts[1:] == (0, 0, 0, 0)


def test_indenting_real_code_changes_no_constant(box):
    sample(box, Path(sysconfig.get_path("stdlib")), ".py")
    before = box.snapshot()
    wrapped = "def $F($$$A):\n    with lock:\n        $$$B"
    reply = box.text("ast_grep_replace", pattern="def $F($$$A): $$$B", rewrite=wrapped, lang="py", dryRun=False)
    assert "left alone" not in reply
    for path, data in before.items():
        assert path.read_bytes().count(b"with lock:") >= data.count(b"\ndef ")
        assert round_trip.constants(path.read_bytes()) == round_trip.constants(data)
