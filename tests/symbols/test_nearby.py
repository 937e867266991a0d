"""The definition that is found from the text near a line is the one that the whole file's outline gives."""

import argparse
import asyncio.base_events
import dataclasses
import random
from pathlib import Path

import click.core
import pytest

from ocbb.hashline.document import Document
from ocbb.symbols import outline
from ocbb.symbols.nearby import reading
from ocbb.symbols.nearby.source import UnsureError

# Top-level pieces of code, many of which hold text that looks like a definition or like the end of one.
PIECES = {
    "a.py": [
        "import os\n",
        "LIMIT = 3  # most\n",
        "# About it.\nTABLE: dict = {\n    1: '''\ndef fake():\n''',\n}\n",
        '@first(\n    "a",\n)\n# why\n@second\nasync def run(\n    a,\n):\n    x = (\n1)\n    # done\n',
        'class Box(Base):\n    """Doc.\n\nclass Fake:\n# """\n    size = 1\n    rows = [\n        1,\n    ]\n\n'
        "    # Adds.\n    @property\n    def add(self):\n        def inner(): pass\n        return 'é\"'\n\n"
        "    class Meta: pass\n",
        "if os.name:\n    def posix():\n        pass\nelse:\n    OTHER = \\\n1\n",
        "def tabs():\n\tif a:\n\t\treturn\n# after\n",
        "key = lambda row: row\n",
    ],
    "a.c": [
        "#include <a.h>\n",
        "#define MAX(a) \\\n\t{ a\n",
        "#define ONE 1 /* one */\n",
        "/*\n * Runs.\n */\nstatic int\nrun(struct a *b)\n{\n\tputs(\"}\");\n\tc = '{';\nout:\n\treturn 0;\n}\n",
        "/** Detached. */\n\nvoid local(void) {\n#define INNER 2\n\tstruct in { int a; } b;\n}\n",
        "struct point {\n\tint x; // }\n};\n",
        "typedef struct {\n\tint y;\n} pair;\n",
        "static const struct ops table[] = {\n\t{ 1 },\n};\n",
        "int declared(int a,\n\tint b);\n",
        "/*\nint fake(void)\n{\n}\n*/\n",
        "#ifdef A\nint a(void) { return 1; }\n#else\nint b;\n#endif\n",
    ],
    "a.go": [
        'import (\n\t"os"\n)\n',
        "var limit = 3 // most\n",
        "// Text is long.\nconst Text = `\nfunc fake() {\n}\n`\n",
        "// Add adds.\nfunc (b *Box) Add(\n\ta int,\n) error {\n\treturn f('}')\n}\n",
        "func (b Box[T]) Get() {}\n",
        "func local() {\n\ttype in struct {\n\t\ta int\n\t}\n}\n",
        "type Box struct {\n\tsize int\n}\n",
        "type Reader interface {\n\tRead() error\n}\n",
        "var (\n\tsum = 1 +\n\t\t2\n\ta, b = 1, 2\n)\n",
        "const (\n\tA = 1\n\t// B is.\n\tB = 2\n)\n",
    ],
    "a.ts": [
        'import a from "a";\n',
        "/**\n * Like:\nfunction fake() {\n}\nother\n */\nexport function run() {\n  const inner = () => {\n  };\n}\n",
        "const text = `\n}\nfunction fake() {\n}\n`;\n",
        "@sealed()\nexport class Box {\n  size = 1;\n  add() {\n    return '}';\n  }\n}\n",
        "(function () {\nvar local = 1;\nfunction named() {\n}\n})();\n",
        'describe("rows", () => {\n  it("adds", () => {\n  });\n});\n',
        "try {\n  a();\n}\ncatch {\n}\n",
    ],
    "a.rs": [
        "use a::b;\n",
        "/// Runs.\n#[inline]\nfn run<'a>(a: &'a str) {\n    f('}');\n}\n",
        'const TEXT: &str = r#"\n"}\nfn fake() {\n}\n"#;\n',
        "impl Box {\n    fn add(&self) {\n    }\n}\n",
        "mod flat {\nfn inner() {\n}\nfn other() {\n}\n}\n",
    ],
}
HEADERS = {"a.py": "#!/bin/python\n", "a.go": "// Copyright 2020 A\npackage a\n"}


def _placing(document, lines):
    around, starts = reading.reader(document), reading.line_starts(document, lines)
    return [around(starts[line]) for line in lines]


def _share_answered(document):
    """Compare every line, alone and all at once, and return the share of them that needed no outline."""
    whole, lines, answers = outline.of(document), range(1, len(document.lines) + 1), {}
    for line in lines if len(lines) < 200 else lines[::7]:
        try:
            answers[line] = _placing(document, [line])[0]
        except UnsureError:
            answers[line] = UnsureError
            continue
        found, expected = answers[line], whole.placing(line)
        assert (found and found[:6]) == (expected and expected[:6]), (line, document.data.decode())
    sure = {line: found for line, found in answers.items() if found is not UnsureError}
    assert _placing(document, list(sure)) == list(sure.values())
    return len(sure) / len(answers)


@pytest.mark.parametrize("name", PIECES)
def test_shuffled_pieces_of_code(name):
    rng, shares = random.Random(name), []
    for _ in range(40):
        pieces = [piece + rng.choice(["", "\n", "\n\n"]) for piece in rng.sample(PIECES[name], 5)]
        text = HEADERS.get(name, "") + "".join(pieces)
        text = rng.choice([text, text, text.rstrip("\n"), text.replace("\n", "\r\n"), "\ufeff" + text])
        shares.append(_share_answered(Document(text.encode(), name)))
    assert sum(shares) / len(shares) > 0.7


@pytest.mark.parametrize("module", [argparse, asyncio.base_events, dataclasses, click.core])
def test_real_python(module):
    assert _share_answered(Document(Path(module.__file__).read_bytes(), "a.py")) > 0.95


@pytest.mark.parametrize("text", ["def f(:\n    '''\n    needle\n", "x = (\nneedle\n", "x = 'a\nneedle\n"])
def test_broken_code_is_left_to_the_outline(text):
    document = Document(text.encode(), "a.py")
    with pytest.raises(UnsureError):
        _placing(document, [len(document.lines)])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.go", "package a\nfunc a() {\n\tif b {\n}\n\nfunc c() {\n\tneedle()\n}\n"),
        ("a.ts", "f(function () {\nneedle()\n"),
    ],
)
def test_an_unclosed_brace_is_left_to_the_outline(name, text):
    with pytest.raises(UnsureError):
        _placing(Document(text.encode(), name), [text.count("\n") - 1])
