"""hashline_edit: a move of definitions mends the imports in Python, JavaScript and TypeScript."""

import random
import subprocess
import sys

import pytest

from tests.tools.test_brief_replies import as_model

F = "def f():\n    return 1\n"
JS = "export function f() {}\n"


def move(box, files, source, *symbols, to, **options):
    box.fill(files)
    return box.edit(source, *({"symbol": symbol, "to": to, **options} for symbol in symbols))


def texts(box, names):
    return {name: box.bytes(name).decode() for name in names}


def run(box, *command):
    done = subprocess.run(command, cwd=box.root, text=True, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_python_imports_go_with_the_code(box, ending):
    header = '"""Doc."""\n\nfrom __future__ import annotations\n\n'
    code = 'def f(a: "te.Self") -> deque:\n    return g(os.sep)\n'
    guard = "if t.TYPE_CHECKING:\n    import typing_extensions as te\n"
    imports = "import os\nimport typing as t\nfrom collections import abc, deque\n\nfrom .base import g\n\n"
    rest = "X = abc, os, f\n"
    files = {"p/__init__.py": "", "p/base.py": "g = 1\n", "p/a.py": f"{header}{imports}{guard}\n\n{code}\n\n{rest}"}
    reply = move(box, {name: text.replace("\n", ending) for name, text in files.items()}, "p/a.py", "f", to="p/q/b.py")
    carried = "import os\nimport typing as t\nfrom collections import deque\n\nfrom ..base import g\n\n"
    expected = {
        "p/a.py": f"{header}import os\nfrom collections import abc\n\nfrom .q.b import f\n\n\n{rest}",
        "p/q/b.py": f"from __future__ import annotations\n\n{carried}{guard}\n\n{code}",
    }
    assert texts(box, expected) == {name: text.replace("\n", ending) for name, text in expected.items()}
    assert "Warning" not in reply and reply.endswith("No other use of f through p/a.py was found.")


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("src/p/c.py", "from .a import f as h\n", "from .b import f as h\n"),
        ("src/p/c.py", "from .a import f, g\n", "from .a import g\nfrom .b import f\n"),
        ("src/p/c.py", "from .a import f\nfrom .b import other\n", "from .b import other, f\n"),
        (
            "src/p/c.py",
            "from .a import (\n    f,\n    g,  # Why.\n)\n",
            "from .a import (\n    g,  # Why.\n)\nfrom .b import f\n",
        ),
        ("src/p/c.py", "def h():\n    from .a import g, f\n", "def h():\n    from .a import g\n    from .b import f\n"),
        ("src/p/c.py", "if TYPE_CHECKING:\n    from .a import f\n", "if TYPE_CHECKING:\n    from .b import f\n"),
        ("src/p/c.py", "from .a import *\n\nf()\n", "from .a import *\nfrom .b import f\n\nf()\n"),
        ("src/p/c.py", "from .a import *\n\ng()\n", None),
        ("src/p/s/c.py", "from ..a import f\n", "from ..b import f\n"),
        ("src/p/s/c.py", "from .a import f\n", None),
        ("tests/c.py", "from p.a import f\n", "from p.b import f\n"),
        ("tests/c.py", "from other.a import f\n", None),
    ],
)
def test_python_importers(box, name, before, after):
    files = {"src/p/__init__.py": "", "src/p/a.py": f"g = 1\n\n\n{F}", name: before}
    move(box, files, "src/p/a.py", "f", to="src/p/b.py")
    assert box.bytes(name).decode() == (after or before)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("import { f as h } from './a'\n", "import { f as h } from './lib/b'\n"),
        ('import { f, g } from "./a.js";\n', 'import { g } from "./a.js";\nimport { f } from "./lib/b.js";\n'),
        ("import d, { f } from './a'\n", "import d from './a'\nimport { f } from './lib/b'\n"),
        ("export {\n  f,\n  g,\n} from './a'\n", "export { g } from './a'\nexport { f } from './lib/b'\n"),
        ("export * from './a'\n", "export * from './a'\nexport { f } from './lib/b'\n"),
        ("import type { f } from './a'\n", "import type { f } from './lib/b'\n"),
        ("import { f } from './other/a'\n", None),
    ],
)
def test_typescript_importers(box, before, after):
    move(box, {"a.ts": f"export const g = 1\n\n{JS}", "c.ts": before}, "a.ts", "f", to="lib/b.ts")
    assert box.bytes("c.ts").decode() == (after or before)


def test_typescript_overloads_move_together_and_what_they_need_is_exported(box):
    code = "/** Doc. */\nexport function f(a: A): B\nexport function f(a: any) {\n  return g(a)\n}\n"
    source = f"import type {{ B, C }} from './t'\n\ninterface A extends C {{}}\n\nconst g = 1\n\n{code}"
    move(box, {"a.ts": source, "t.ts": ""}, "a.ts", "f", to="b.ts")
    assert texts(box, ["a.ts", "b.ts"]) == {
        "a.ts": "import type { C } from './t'\n\nexport interface A extends C {}\n\nexport const g = 1\n",
        "b.ts": f"import {{ g }} from './a'\nimport type {{ B }} from './t'\nimport type {{ A }} from './a'\n\n{code}",
    }


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.ts", "function f(a: 1): void\nfunction f(a: any) {}\n"),
        ("a.py", "@t.overload\ndef f(a: int): ...\n\n\ndef f(a): ...\n"),
    ],
)
def test_overloads_are_deleted_together_but_not_replaced(box, name, source):
    box.write(name, f"x = 1\n\n{source}")
    box.read(name)
    assert "ambiguous" in box.refused_edit(name, {"symbol": "f", "lines": "y = 2"})
    box.edit(name, {"symbol": "f", "lines": []})
    assert box.bytes(name) == b"x = 1\n"


def test_a_getter_and_its_setter_are_not_overloads(box):
    box.write("a.ts", "class A {\n  get f() {}\n  set f(a) {}\n}\n")
    box.read("a.ts")
    assert "ambiguous" in box.refused_edit("a.ts", {"symbol": "f", "lines": []})


def test_commonjs(box):
    code = "/** Doc. */\n\nfunction f() {\n  return path.sep;\n}\n"
    source = f"'use strict';\n\nconst path = require('path');\n\n{code}\nexports.g = () => f();\n"
    move(box, {"a.js": source}, "a.js", "f", to="b.js")
    assert texts(box, ["a.js", "b.js"]) == {
        "a.js": "'use strict';\n\nconst { f } = require('./b.js');\n\nexports.g = () => f();\n",
        "b.js": f"'use strict';\n\nconst path = require('path');\n\n{code}\nexports.f = f;\n",
    }
    assert run(box, "node", "-p", "require('./a.js').g()") == "/\n"


def test_a_default_export_and_jsx(box):
    code = "export default function F() {\n  return <p />\n}\n"
    files = {
        "a.jsx": f"import React from 'react'\n\nexport const g = 1\n\n{code}",
        "c.js": "import X, { g } from './a'\n",
    }
    move(box, files, "a.jsx", "F", to="b.jsx")
    assert texts(box, ["a.jsx", "b.jsx", "c.js"]) == {
        "a.jsx": "export const g = 1\n",
        "b.jsx": f"import React from 'react'\n\n{code}",
        "c.js": "import { g } from './a'\nimport X from './b'\n",
    }


@pytest.mark.parametrize(
    ("name", "source", "after"),
    [
        ("a.py", f"x = 1\n\n\n{F}", "from b import f as f\n\nx = 1\n"),
        ("a.ts", f"export const x = 1\n\n{JS}", "export { f } from './b'\n\nexport const x = 1\n"),
        ("a.cjs", "function f() {}\n\nexports.f = f\n", "const { f } = require('./b.cjs')\n\nexports.f = f\n"),
    ],
)
def test_reexport_keeps_the_old_import_working(box, name, source, after):
    assert "re-exports f" in move(box, {name: source}, name, "f", to=f"b{name[1:]}", reexport=True)
    assert box.bytes(name).decode() == after


def test_reexport_in_the_shell(box):
    box.write("a.py", F)
    box.cli("tool", "hashline_edit", "a.py", "--symbol", "f", "--to", "b.py", "--reexport")
    assert box.bytes("a.py") == b"from b import f as f\n"


def test_a_rename_in_javascript_takes_in_the_typings(box):
    files = {"lib/a.js": "function f() {}\nexports.f = f\n", "types/index.d.ts": "export function f(): void\n"}
    box.fill(files | {"other.ts": "function f() {}\n"})
    reply = as_model(box, "ast_grep_replace", pattern="f", rewrite="h", lang="javascript", dryRun=False)
    assert texts(box, files) == {
        "lib/a.js": "function h() {}\nexports.h = h\n",
        "types/index.d.ts": "export function h(): void\n",
    }
    assert "not renamed:\nother.ts" in reply and "Samples" not in reply


def test_an_import_that_others_take_from_the_old_file_stays(box):
    move(
        box,
        {"a.py": "from os import sep\n\n\ndef f():\n    sep\n", "c.py": "from a import sep\n"},
        "a.py",
        "f",
        to="b.py",
    )
    assert box.bytes("a.py") == b"from os import sep\n"


def test_a_target_stops_importing_what_it_now_defines(box):
    move(box, {"a.py": f"x = 1\n\n\n{F}", "b.py": "from a import f\n\n\ndef g():\n    f()\n"}, "a.py", "f", to="b.py")
    assert box.bytes("b.py").decode() == f"def g():\n    f()\n\n\n{F}"


def test_code_that_moves_to_two_files_finds_itself(box):
    box.write("a.py", f"{F}\n\ndef g():\n    return f()\n")
    box.edit("a.py", {"symbol": "g", "to": "b.py"}, {"symbol": "f", "to": "c.py"})
    assert box.bytes("b.py").startswith(b"from c import f\n")


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"a.py": "n = 0\n\n\ndef f():\n    global n\n    n += 1\n"}, "n is reassigned"),
        ({"a.ts": "let n = 0\n\nexport function f() {\n  n++\n}\n"}, "n is reassigned"),
        ({"a.py": "log = 1\n\n\ndef f():\n    log\n", "b.py": "log = 2\n"}, "log in b.py may not be"),
        ({"a.py": "from io import open\n\n\ndef f():\n    open\n", "b.py": "open\n"}, "open in b.py may not be"),
        ({"a.py": "def f():\n    return __file__\n"}, "`__file__` in the moved code"),
        ({"a.py": f"from os import *\n\n\n{F}"}, "`from os import *` was not copied"),
        ({"a.py": "from b import y\n\nf = y\n", "b.py": "x = f\ny = 1\n"}, "b.py uses f above its definition"),
        ({"a.py": "if X:\n    def f(): ...\n    g = 1\n"}, "f was defined inside a block"),
        (
            {"a.py": f"{F}f()\n", "b.py": "from c import x\n", "c.py": "from a import x\n"},
            "a.py -> b.py -> c.py -> a.py",
        ),
        ({"a.py": F, "b.py": "from c import x\n", "c.py": "from a import f\n"}, "c.py and b.py now import each other"),
        ({"a.py": F, "c.py": "patch('a.f')\n"}, "Still taken from a.py:\nc.py\n1#"),
        ({"a.ts": JS, "c.ts": "import { f } from '@/a'\n"}, "Still taken from a.ts:\nc.ts\n1#"),
        ({"a.ts": JS, "c.ts": "import * as a from './a'\na.f()\n"}, "Still taken from a.ts:\nc.ts\n2#"),
        ({"a.ts": JS, "c.vue": "<script>\nimport { f } from './a'\n</script>\n"}, "Still taken from a.ts:\nc.vue\n2#"),
    ],
)
def test_what_imports_cannot_mend_is_said(box, files, said):
    source = next(iter(files))
    reply = move(box, files, source, "f", to=f"b{source[1:]}")
    assert said in reply


def test_a_quoted_type_makes_no_cycle(box):
    header = "import typing as t\n\nif t.TYPE_CHECKING:\n"
    code = 'def f(a: "A"): ...\n'
    reply = move(box, {"a.py": f"{header}    import x\n\n\nclass A:\n    g = f\n\n\n{code}"}, "a.py", "f", to="b.py")
    assert box.bytes("b.py").decode() == f"{header}    from a import A\n\n\n{code}" and "Warning" not in reply


def test_a_read_only_importer_is_reported_and_left(box):
    box.fill({"c.py": "from a import f\n"})
    (box.root / "c.py").chmod(0o444)
    assert "Still taken from a.py:\nc.py" in move(box, {"a.py": F}, "a.py", "f", to="b.py")
    assert box.bytes("c.py") == b"from a import f\n"


def test_a_model_sees_the_new_files_imports(box):
    box.write("a.py", "import os\n\n\ndef f():\n    os.sep\n")
    reply = as_model(box, "hashline_edit", filePath="a.py", edits=[{"symbol": "f", "to": "b.py"}])
    assert "Imports of the new file:\nb.py\n1" in reply and "|import os" in reply


def test_the_same_line_can_be_appended_above_and_below_a_move(box):
    box.write("a.py", F)
    rule = {"filePath": "b.py", "op": "append", "lines": ["# ---"]}
    box.edit("a.py", rule, {"symbol": "f", "to": "b.py"}, rule)
    assert box.bytes("b.py").decode().split() == f"# --- {F} # ---".split()


@pytest.mark.parametrize("seed", range(5))
def test_a_program_computes_the_same_after_any_moves(box, seed):
    """Each function calls earlier ones. Those below a cut move out, to several files, so no cycle arises."""
    chance, functions = random.Random(seed), []
    for number in range(8):
        calls = [f"f{earlier}()" for earlier in range(number) if chance.random() < 0.4]
        term = chance.choice(["math.floor(2.5)", "len(sep)", "op.neg(3)", "1"])
        functions.append(f"def f{number}():\n    return {' + '.join([term, *calls])}\n")
    names = ", ".join(f"f{number}" for number in range(8))
    source = "\n\n".join(["import math\nimport operator as op\nfrom os import sep\n", *functions])
    box.fill(
        {
            "p/__init__.py": "",
            "p/a.py": source,
            "main.py": f"from p.a import {names}\nprint([f() for f in ({names})])\n",
        }
    )
    before = run(box, sys.executable, "-B", "main.py")
    edits = [{"symbol": f"f{number}", "to": f"p/m{number // 2}.py"} for number in range(chance.randint(1, 7))]
    assert "Warning" not in box.edit("p/a.py", *edits)
    assert run(box, sys.executable, "-B", "main.py") == before
