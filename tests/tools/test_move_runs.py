"""hashline_edit: after a move, the program still runs, or the reply says why it may not."""

import sys

import pytest

from tests.tools.test_move_imports import JS, F, move, run, texts

MAIN = "import a, b\n\nb.f()\n"
GUARD = "from typing import TYPE_CHECKING\n\nif TYPE_CHECKING:\n"


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": f"{GUARD}    import x\n\nn = 1\n\n\ndef f():\n    return n\n"},
        {"a.py": "import xml.dom\n\n\ndef f():\n    xml.dom\n", "b.py": "import xml.etree\n"},
        {
            "a.py": "from io import BytesIO\n\n\ndef f():\n    BytesIO()\n",
            "b.py": f"{GUARD}    from io import BytesIO\n",
        },
        {"a.py": "class C: ...\n\n\ndef f():\n    C()\n", "b.py": f"{GUARD}    from a import C\n"},
        {"a.py": F, "b.py": "from a import f\n\n# About x.\nx = f()\n"},
        {"a.py": "from b import G\n\n\nclass f(G): ...\n", "b.py": "def h(x: 'f'): ...\n\n\nclass G: ...\n"},
        {"a.py": "class f: ...\n", "b.py": "from a import f\n\n\n@id\nclass G(f): ...\n"},
        {"a.py": "from functools import cache\n\n\n@cache\ndef f(): ...\n"},
    ],
)
def test_python_still_runs(box, files):
    reply = move(box, files, "a.py", "f", to="b.py")
    run(box, sys.executable, "-S", "-c", MAIN)
    assert "Warning" not in reply and "lacks" not in reply


def test_a_definition_goes_above_the_comment_of_its_first_use(box):
    files = {"a.ts": "export const f = 1\n", "b.ts": "import { f } from './a'\n\nexport let y\n\n// Why.\ny = f\n"}
    move(box, files, "a.ts", "f", to="b.ts")
    assert box.bytes("b.ts").index(b"let y") < box.bytes("b.ts").index(b"const f") < box.bytes("b.ts").index(b"// Why")


def test_an_import_inside_a_function_is_respelled(box):
    files = {"p/__init__.py": "", "p/u.py": "x = 1\n", "p/a.py": "def f():\n    from .u import x\n"}
    assert "Warning" not in move(box, files, "p/a.py", "f", to="p/q/b.py")
    run(box, sys.executable, "-c", "from p.q.b import f; f()")


@pytest.mark.parametrize("imported", ["type { C }", "{ type C }"])
@pytest.mark.parametrize(("code", "is_value"), [("new C()", True), ("[] as C[]", False)])
def test_a_type_import_becomes_a_plain_one_for_a_value(box, imported, code, is_value):
    source = f"import {{ C }} from './u'\n\nexport const f = () => {code}\n"
    files = {"u.ts": "export class C {}\n", "a.ts": source, "b.ts": f"import {imported} from './u'\n\nlet c: C\n"}
    move(box, files, "a.ts", "f", to="b.ts")
    imports = [line for line in box.bytes("b.ts").decode().split("\n") if line.startswith("import")]
    assert imports == [f"import {'{ C }' if is_value else imported} from './u'"]


@pytest.mark.parametrize(("rest", "after"), [("", "export {}\n"), ("let name\n", "let name\n\nexport {}\n")])
def test_a_typescript_file_stays_a_module(box, rest, after):
    move(box, {"a.ts": rest + JS}, "a.ts", "f", to="b.ts")
    assert texts(box, ["a.ts"]) == {"a.ts": after}


@pytest.mark.parametrize("user", ["import a\n\na.os.sep\n", "import a as z\n\nz.os\n", "patch('a.os.sep')\n"])
def test_an_import_that_is_reached_through_the_old_module_stays(box, user):
    reply = move(box, {"a.py": "import os\n\n\ndef f():\n    os.sep\n", "c.py": user}, "a.py", "f", to="b.py")
    assert box.bytes("a.py") == b"import os\n" and "c.py uses a.os" in reply


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"a.py": "def f():\n    max(1, 2)\n", "b.py": "def max(): ...\n"}, "max in b.py may not be"),
        ({"a.py": f"{F}\n\nf.x = 3\n"}, "`f.x` is still set in a.py"),
        ({"a.js": f"{JS}f.prototype.k = 1\n"}, "`f.prototype.k` is still set in a.js"),
        ({"a.py": f"from web import app\n\n\n@app.route('/')\n{F}"}, "`@app.route` registers the moved code"),
        ({"a.py": F, "c.py": '"""\n>>> from a import f\n"""\n'}, "Still taken from a.py:\nc.py\n2#"),
    ],
)
def test_what_may_no_longer_run_is_said(box, files, said):
    source = next(iter(files))
    assert said in move(box, files, source, "f", to=f"b{source[1:]}")


def test_a_place_above_what_the_code_needs_is_said(box):
    files = {"a.py": "from b import G\n\n\nclass f(G): ...\n", "b.py": "class G: ...\n"}
    assert "b.py uses G above its definition" in move(box, files, "a.py", "f", to="b.py", before="G")


@pytest.mark.parametrize("line", ["import p.a", "from . import a", "from p import a", "if X:\n    from .a import g"])
def test_a_cycle_through_any_form_of_import_is_said(box, line):
    files = {"p/__init__.py": "", "p/a.py": f"{F}\n\ng = f()\n", "p/b.py": f"{line}\n"}
    assert "p/a.py takes f, and p/b.py takes " in move(box, files, "p/a.py", "f", to="p/b.py")


def test_a_file_that_the_grammar_gives_up_on_still_has_top_level_names(box):
    curried = "<C, D extends E[]>(c: (s: C) => D): (s: C) => D\n"
    signatures = f"<A>(a: A): A\n{curried}{curried}<B extends F>(b: B): I<B, C>\n"
    source = f"type A = 1\n\nexport type f = A\n\ninterface P {{\n{signatures}}}\n"
    move(box, {"a.ts": source}, "a.ts", "f", to="b.ts")
    assert b"import type { A } from './a'" in box.bytes("b.ts")


@pytest.mark.parametrize(
    ("code", "after"),
    [
        ("def f():\n    # Why.\n    return n\n", "def f():\n    from a import n\n\n    # Why.\n    return n\n"),
        ('def f():\n    """Doc."""\n    n, n\n', 'def f():\n    """Doc."""\n    from a import n\n\n    n, n\n'),
        ("class f:\n\tdef g(self):\n\t\tn\n", "class f:\n\tdef g(self):\n\t\tfrom a import n\n\n\t\tn\n"),
    ],
)
def test_functions_import_from_the_old_file_as_they_run_to_avoid_a_cycle(box, code, after):
    reply = move(box, {"a.py": f"n = 1\n\n\n{code}\n\nx = f\n"}, "a.py", "f", to="b.py")
    assert box.bytes("b.py").decode() == after and "Warning" not in reply and "lacks" not in reply
    for first in ("a", "b"):
        run(box, sys.executable, "-c", f"import {first}\n{MAIN}")


@pytest.mark.parametrize("code", ["def f(x=n):\n    return n\n", "def f(): return n\n"])
def test_a_cycle_that_cannot_be_avoided_is_said(box, code):
    assert "import each other" in move(box, {"a.py": f"n = 1\n\n\n{code}\n\nx = f\n"}, "a.py", "f", to="b.py")
    assert box.bytes("b.py").startswith(b"from a import n\n")
