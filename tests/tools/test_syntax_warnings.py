"""Valid code in any dialect gets no syntax warning, and real slips still do."""

import pytest

VALID = [
    ("a.h", "template <typename T> class A { public: T get() const; };"),
    ("a.c", "static int __init start(void __user *p)\n{\n\tlist_for_each(p, head)\n\t\tuse(p);\n}"),
    ("tsconfig.json", '{\n  // why\n  "include": ["src/**/*",],\n}'),
    ("a.jsonc", '{"a": 1, /* why */}'),
    ("a.json", '{"a": 1}\n{"a": 2}'),
    ("a.py", "type Pair = tuple[int, int]"),
    ("a.py", "def first[T](items: list[T]) -> T: ..."),
    ("a.py", "class Box[T = int]: ..."),
    ("a.py", 'x = f"{row["name"]}"'),
    ("a.py", 'x = t"{name}"'),
    ("a.py", "{% if cli %}\nimport click\n{% endif %}"),
    ("a.js", "const a = <p>{b}</p>"),
    ("a.js", "function f(a: number): string { return '' }"),
    ("a.js", "// @flow\ntype A = {| +a: ?string |}"),
    ("a.yaml", "{{- if .Values.on }}\na: {{ .Values.a | quote }}\n{{- end }}"),
    ("a.html", "{% if a < b %}<p {% if c %}hidden{% endif %}>{% endif %}"),
    ("a.sh", "exec 3<>file\ncase $a in +([0-9])) echo $(( 16#$a )) ;; esac"),
    ("a.css", "@custom-media --small (width <= 30em);"),
    ("a.html", "<p>Q & A, where a < b<br><a href=/a?b=1>more</a>"),
    ("a.tsx", "const a = <p>Q & A</p>"),
    ("a.jsx", 'const a = <a href="/a?b=1&c=2">R&D</a>'),
    ("a.ts", 'export type * from "a";'),
    ("a.ts", 'const a = await importActual<typeof import("a")>();'),
    ("a.ts", 'let a: import("a").B[];'),
    ("a.ts", "interface A<in out T> {}"),
    ("a.ts", "const a = styled.div<{ b: string }>`color: red`;"),
    ("a.rs", 'unsafe extern "C" { pub safe fn f(); }'),
    ("a.go", "package a\nvar p = new(1 + 2)"),
    ("a.cs", "class A { void F() { a?.b = 1; } }"),
    ("a.kt", "fun interface A { fun f() }"),
]
BROKEN = [
    ("a.h", "class A {"),
    ("a.sh", "if true; then\n  echo"),
    ("package.json", '{"a": 1,}'),
    ("tsconfig.json", '{"a": 1 "b": 2}'),
    ("a.ipynb", '{"cells": ["a" "b"]}'),
    ("a.py", "def first[T](items: list[T] -> T: ..."),
    ("a.py", "print 'a'"),
    ("a.js", "function f( {"),
    ("a.ts", "const a = ;"),
    ("a.tsx", "const a = f(<p>Q & A</p>"),
]


@pytest.mark.parametrize(("name", "text"), VALID)
def test_valid_code_gets_no_warning(box, name, text):
    assert "Warning" not in box.edit(name, {"op": "create", "lines": text})


@pytest.mark.parametrize(("name", "text"), BROKEN)
def test_broken_code_gets_a_warning(box, name, text):
    assert "does not parse" in box.edit(name, {"op": "create", "lines": text})
