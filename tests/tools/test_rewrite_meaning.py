"""A rewrite keeps what the pattern does not name, the values that it captures, and the grouping of operators."""

import pytest

from ocbb import languages
from ocbb.errors import OcbbError


def rewritten(box, lang, before, pattern, rewrite, **arguments):
    """The file afterwards, and the reply."""
    name = f"a{languages.named(lang).suffixes[0]}"
    box.write(name, before)
    try:
        reply = box.text("ast_grep_replace", lang=lang, pattern=pattern, rewrite=rewrite, dryRun=False, **arguments)
    except OcbbError as error:
        reply = str(error)
    return box.bytes(name).decode(), reply


UNNAMED_CODE = [
    ("js", "if (x) { a(); } else if (x) { b(); } else c();", "if (x) { $$$B }", "if (y) { $$$B }",
     "if (y) { a(); } else if (y) { b(); } else c();"),
    ("js", "var a = 1;\nfor (var i = 0; ; ) {}\nvar z = 3\n", "var $A = $B", "let $A = $B",
     "let a = 1;\nfor (let i = 0; ; ) {}\nlet z = 3\n"),
    ("js", "const a = 1,\n  b = 2;", "const $A = $B", "const $A = f($B);", "const a = f(1),\n  b = 2;"),
    ("js", "f(1);", "f($A)", "g($A);", "g(1);"),
    ("js", "f(/* one */ 1, 2 /* two */,)", "f($A, $B)", "a.g($A, $B)", "a.g(/* one */ 1, 2 /* two */,)"),
    ("ts", "export async function f<T>(a: T): Promise<{ a: 1 }> {\n  return a;\n}", "function $F($$$A) { $$$B }",
     "function $F($$$A, z) { $$$B }", "export async function f<T>(a: T, z): Promise<{ a: 1 }> {\n  return a;\n}"),
    ("ts", "use<string>('');", "use($A)", "React.useState($A)", "React.useState<string>('');"),
    ("rust", "pub async fn f(a: u8) -> u8 { 1 }", "fn f($$$A) { $$$B }", "fn g($$$A) { $$$B }",
     "pub async fn g(a: u8) -> u8 { 1 }"),
    ("py", "@d\nasync def f(a) -> int:  # one\n  # two\n  return 1\n", "def f($$$A): $$$B", "def g($$$A):\n    $$$B",
     "@d\nasync def g(a) -> int:  # one\n  # two\n  return 1\n"),
    ("py", "async def f() -> int:\n  return 1\n", "def f():\n    $$$B", "@cache\ndef f():\n    log()\n    $$$B",
     "@cache\nasync def f() -> int:\n  log()\n  return 1\n"),
    ("py", "if a:\n    log(1)\n    save()\n", "if $C:\n    log($A)", "if $C:\n    warn($A)",
     "if a:\n    warn(1)\n    save()\n"),
    ("css", "a { color: red !important; }", "color: $A", "background: $A", "a { background: red !important; }"),
    ("css", "a { color: red !important } b { color: red }", "color: $A;", "fill: $A;",
     "a { fill: red !important } b { fill: red }"),
    ("js", "f(/* é */ m(a));", "f(m($C))", "g(m($C))", "g(/* é */ m(a));"),
    ("ts", "const a: T = use<T>(1);", "const $A = use($B)", "let $A = get($B)", "let a: T = get<T>(1);"),
    ("py", "f(x for x in f(y\n  for y in z))\n", "f($A)", "g($A)", "g(x for x in g(y\n  for y in z))\n"),
    ("swift", "let x = 2 * f(a) + f(b)\nlet y = !f(c)\n", "f($A)", "g($A)",
     "let x = 2 * g(a) + g(b)\nlet y = !g(c)\n"),
]  # fmt: skip

LAYOUT = [
    ("py", "def f():\n\tfor a in b:\n\t\tx('''\n q''')\n\telse:\n\t\tw\n", "for $X in $Y: $$$B",
     "if ok:\n    for $X in $Y: $$$B",
     "def f():\n\tif ok:\n\t\tfor a in b:\n\t\t\tx('''\n q''')\n\t\telse:\n\t\t\tw\n"),
    ("py", "if a:\r\n    f('''x\r\ny''')\r\n", "f($A)", "g(\n    '''p\nq''',\n    $A\n)",
     "if a:\r\n    g(\r\n        '''p\r\nq''',\r\n        '''x\r\ny'''\r\n    )\r\n"),
    ("go", "package a\nfunc f() {\n\ta(`a\nb`)\n}\n", "a($A)", "b(func() {\n    c($A)\n})",
     "package a\nfunc f() {\n\tb(func() {\n\t\tc(`a\nb`)\n\t})\n}\n"),
    ("js", "`a\n${f(\n1)}\n${f(`\nb`)}`", "f($A)", "g($A)", "`a\n${g(\n1)}\n${g(`\nb`)}`"),
    ("js", "f(`a\n${b}\nc`)", "f($A)", "g(\n  $A\n)", "g(\n  `a\n${b}\nc`\n)"),
    ("php", "<?php\nf(<<<X\na\nX);\n", "f($A)", "g([\n    $A\n])", "<?php\ng([\n    <<<X\na\nX\n]);\n"),
    ("ruby", "def a\n  f(<<X)\n a\nX\nend\n", "f($A)", "g($A)", "def a\n  g(<<X)\n a\nX\nend\n"),
    ("c", "void f() {\n\tif (x) {\n\t\ta();\n\t}\n}\n", "if (x) { $$$B }", "if (x) { log(); $$$B }",
     "void f() {\n\tif (x) {\n\t\tlog();\n\t\ta();\n\t}\n}\n"),
    ("py", "f(\n  a,\n  b,\n)\n", "f($A, $B)", "g($B, $A)", "g(\n  b,\n  a,\n)\n"),
    ("py", "f(a,b)\n", "f($A,$B)", "f($A, $B)", "f(a, b)\n"),
    ("js", "f(); f(a,); f(a // c\n);", "f($$$A)", "g($$$A, 1)", "g(1); g(a, 1); g(a // c\n, 1);"),
    ("js", "f(); f(a);", "f($$$A)", "g(1, $$$A)", "g(1); g(1, a);"),
    ("py", "f( x ) == f(x)\n", "$A == $A", "$A is $A", "f( x ) is f(x)\n"),
    ("py", "f(a); f(a, b)\n", "f($A, $$$B)", "g($A, $$$B)", "g(a); g(a, b)\n"),
    ("py", "f('a'); f(a, b)\n", "f($A, $$$B)", "g($A, 'x', $$$B)", "g('a', 'x'); g(a, 'x', b)\n"),
    ("py", "f(a); f(a, b)\n", "f($A, $$$B)", "g($A, $$$B, k=1)", "g(a, k=1); g(a, b, k=1)\n"),
    ("py", "f(a); f(a, b)\n", "f($A, $$$B)", "g($$$B, $A)", "g(a); g(b, a)\n"),
    ("js", "a();f(1);b();if (x) f(2);", "f($A)", "", "a();b();if (x) ;"),
    ("js", "let q = 1\nf(1);\n[1].map(g)", "f($A)", "", "let q = 1\n;\n[1].map(g)"),
    ("py", "f(1, 2, 3)\n", "f($_, $$$)", "g()", "g()\n"),
]  # fmt: skip

GROUPING = [
    ("js", "!is(x); is(p || q) && z;", "is($A)", "typeof $A === 'f'",
     "!(typeof x === 'f'); typeof (p || q) === 'f' && z;"),
    ("py", "3 - dbl(a + b)\ndbl(dbl(a)) ** 2\n", "dbl($A)", "$A * 2", "3 - (a + b) * 2\n(a * 2 * 2) ** 2\n"),
    ("py", "yes(a < b)\nyes(not a)\n", "yes($A)", "1 == $A", "1 == (a < b)\n1 == (not a)\n"),
    ("py", "x = f(a\n  .b())\ny = f(c,)\n", "f($A)", "$A", "x = (a\n  .b())\ny = c\n"),
    ("py", "f(c,)\n", "f($A)", "x[$A]", "x[c]\n"),
    ("py", "x = a, b\n", "x = $A", "f($A)", "f((a, b))\n"),
    ("py", "f(a + b)\n", "f($A)", "g('$A', f'{$A}')", "g('a + b', f'{a + b}')\n"),
    ("js", "s(1); s(a.b); s({ a });", "s($A)", "$A.text()", "(1).text(); a.b.text(); ({ a }).text();"),
    ("js", "a(() => f(1));", "f($A)", "{ v: $A }", "a(() => ({ v: 1 }));"),
    ("js", "function g() { return f(// c\n a); }", "f($A)", "$A", "function g() { return (// c\n a); }"),
    ("js", "pow(-a, 2);", "pow($A, $B)", "$A ** $B", "(-a) ** 2;"),
    ("js", "or(a || b, c);", "or($A, $B)", "$A ?? $B", "(a || b) ?? c;"),
    ("js", "make(f());", "make($A)", "new $A()", "new (f())();"),
    ("rust", "fn f() { yes(a < b); }", "yes($A)", "$A == true", "fn f() { (a < b) == true; }"),
    ("java", "class A { long x = g(a + 1); }", "g($A)", "(long) $A", "class A { long x = (long) (a + 1); }"),
    ("c", "int x = neg(-a) * 2;", "neg($A)", "-$A", "int x = -(-a) * 2;"),
    ("c", "int x = a/get(p);", "get($A)", "*$A", "int x = a/ *p;"),
    ("ts", "x = f(a + b)!; y = f(a || b) as C;", "f($A)", "$A", "x = (a + b)!; y = (a || b) as C;"),
    ("ts", "let a: Array<b | c>, d: Array<keyof E>;", "Array<$T>", "$T[]", "let a: (b | c)[], d: (keyof E)[];"),
    ("js", "for (var i = f(a in b); f(c in d); );", "f($A)", "$A", "for (var i = (a in b); c in d; );"),
    ("rust", "fn g() { f(match a { _ => 1 }) - 1 }", "f($A)", "$A", "fn g() { (match a { _ => 1 }) - 1 }"),
    ("csharp", 'var s = $"{F(a ? b : c)}";', "F($A)", "$A", 'var s = $"{(a ? b : c)}";'),
    ("swift", "let x = 2 * f(a)\n", "f($A)", "$A + 1", "let x = 2 * (a + 1)\n"),
]  # fmt: skip

ONLY_WHAT_WAS_WRITTEN = [
    ("cpp", "static_assert(ok(a));\nint x = ok(b);", "static_assert(ok($A))", "static_assert(good($A))",
     "static_assert(good(a));\nint x = ok(b);"),
    ("dart", "void f() { assert(ok(a)); ok(b); }", "assert(ok($A))", "assert(good($A))",
     "void f() { assert(good(a)); ok(b); }"),
    ("solidity", "function f() { revert(ok(a)); ok(b); }", "revert(ok($A))", "revert(good($A))",
     "function f() { revert(good(a)); ok(b); }"),
]  # fmt: skip


@pytest.mark.parametrize(
    ("lang", "before", "pattern", "rewrite", "after"), [*UNNAMED_CODE, *LAYOUT, *GROUPING, *ONLY_WHAT_WAS_WRITTEN]
)
def test_a_clear_rewrite_is_made(box, lang, before, pattern, rewrite, after):
    text, reply = rewritten(box, lang, before, pattern, rewrite)
    assert text == after, reply
    assert "left alone" not in reply


@pytest.mark.parametrize(
    ("lang", "before", "pattern", "rewrite", "cause"),
    [
        ("c", "void f() { if (x) { a(); } else b(); }", "if (x) { $$$B }", "while (x) { $$$B }", "`else b();`"),
        ("js", "if (a) { if (b) c(); } else d();", "if ($A) { if ($B) $C }", "if ($A && $B) { $C }", "`else d();`"),
        ("js", "if (a) { b(); } else c();", "if (a) { $$$B }", "", "`else c();`"),
        ("js", "async function f() { a(); }", "function $F() { $$$B }", "const $F = () => { $$$B }", "`async`"),
        ("ts", "use<string>('');", "use($A)", "[$A]", "`<string>`"),
        ("py", "def f() -> int:\n    pass\n", "def f(): $$$B", "def f() -> None: $$$B", "a.py:1"),
        ("py", "if x: f(1)\n", "f($A)", "g($A)\nh($A)", "a.py:1"),
        ("py", "y = f(1)\n", "f($A)", "g($A)\nh($A)", "a.py:1"),
        ("c", "void g() { if (x) f(1); }", "f($A)", "g($A); h($A)", "a.c:1"),
        ("c", "void g() { if (x) f(1); h(); }", "f($A);", "", "needs something in its place"),
        ("js", "if (a) f(); else g();", "f()", "if (x) h()", "a.cjs:1"),
        ("py", "def g():\n    f(1)\n", "f($A)", "", "needs something in its place"),
        ("py", "x = f(1) + 2\n", "f($A)", "g($A)  # note", "a.py:1"),
        ("py", "f(*a)\n", "f($A)", "$A * 2", "a.py:1"),
        ("py", "f(k=1)\n", "f($A)", "$A", "a.py:1"),
        ("py", "f(a + b)\n", "f($A)", "get_$A", "one unit"),
        ("js", "let y = 1\nf(a + b).c()\n", "f($A)", "$A", "a.cjs:2"),
        ("js", "g(f(1), 2);", "f($A)", "", "needs something in its place"),
        ("py", "from a import b, c\n", "from a import b", "from z import b", "`c`"),
        ("py", "f()\n", "f($$$A)", "$$$A * 2", "is empty here"),
        ("ruby", "f(<<X)\n a\nX\n", "f($A)", "g(\n  $A\n)", "heredoc"),
        ("ruby", "f(a) { 1 }\n", "f($A)", "$A", "`{ 1 }`"),
        ("kotlin", "val x = f(a) { 1 }\n", "f($A)", "$A", "`{ 1 }`"),
        ("csharp", "var x = F(ref a);", "F($A)", "$A", "a.cs:1"),
        ("swift", "let x = 1 + f(a)\n", "$A + $B", "add($A, $B)", "groups a call"),
        ("py", "h(f(x for x in y))\n", "f($A)", "$A * 2", "a.py:1"),
        ("js", "if (x) var y = 1;", "var $A = $B", "let $A = $B", "a.cjs:1"),
        ("js", "export default function f() {}", "function $F() {}", "const $F = () => {}", "a.cjs:1"),
        ("js", "let q = 1\nf(1);\n[1].map(g)", "f($A);", "", "needs something in its place"),
    ],
)
def test_an_unclear_rewrite_writes_nothing_and_names_the_cause(box, lang, before, pattern, rewrite, cause):
    text, reply = rewritten(box, lang, before, pattern, rewrite)
    assert text == before
    assert "left alone" in reply
    assert cause in reply


def test_a_match_that_shares_code_with_a_rewritten_one_is_listed(box):
    text, reply = rewritten(box, "py", "f(f(f(1)))\n", "f(f($A))", "g($A)")
    assert text == "g(f(1))\n"
    assert "overlaps a match that was rewritten: a.py:1" in reply


def test_a_python_block_keeps_one_statement(box):
    text, reply = rewritten(box, "py", "if a:\n    f(1)\n    f(2)\n" * 100, "f($A)", "")
    assert text.split() == ["if", "a:", "f(2)"] * 100
    assert "100 matches left alone" in reply


def test_nested_copies_of_a_capture_do_not_grow_without_bound(box):
    text, reply = rewritten(box, "js", "f(" * 40 + "1" + ")" * 40, "f($A)", "g($A, $A)")
    assert len(text) < 100_000
    assert "too many times" in reply


def test_matches_nest_deeper_than_the_interpreters_stack(box):
    text, _ = rewritten(box, "js", " + ".join("a" * 1100), "$A + $B", "$A - $B")
    assert text == " - ".join("a" * 1100)


@pytest.mark.parametrize(
    ("rule", "after"),
    [
        ({"any": [{"pattern": "f($A)"}, {"pattern": "h($A)"}]}, "g(1  # one\n)\nx = g(2)\n"),
        ({"pattern": "$F($A)", "inside": {"kind": "assignment"}}, "f(1  # one\n)\nx = g(2)\n"),
        ({"kind": "integer", "pattern": "$A"}, "f(g(1)  # one\n)\nx = h(g(2))\n"),
        ({"kind": "assignment", "has": {"field": "right", "pattern": "$A"}}, "f(1  # one\n)\ng(h(2))\n"),
    ],
)
def test_a_rule_chooses_the_matches(box, rule, after):
    assert rewritten(box, "py", "f(1  # one\n)\nx = h(2)\n", "", "g($A)", rule=rule)[0] == after


@pytest.mark.parametrize(
    ("name", "before"),
    [
        ("a.vue", "<template><p>é ping(0)</p></template>\n<script>\n  ping(1)\n</script>\n".encode()),
        ("a.js", "// Ce résumé a été déjà écrit à côté.\nx('été', ping(1))\n".encode("cp1252")),
        ("a.js", "x('é')\nping(1)\n".encode("utf-16")),
    ],
)
def test_embedded_and_encoded_code_keeps_its_other_bytes(box, name, before):
    box.write(name, before)
    box.call("ast_grep_replace", pattern="ping($A)", rewrite="pong($A)", lang="js", dryRun=False)
    encoding = "utf-16-le" if b"\0" in before else "ascii"
    assert box.bytes(name) == before.replace("ping(1)".encode(encoding), "pong(1)".encode(encoding))


@pytest.mark.parametrize(
    ("lang", "before", "pattern", "rewrite", "after"),
    [
        ("js", "x = len(a?.b)", "len($A)", "$A.length", "x = (a?.b).length"),
        ("js", "x = len(a?.b)", "len($A)", "$A?.length", "x = a?.b?.length"),
        ("ts", "x = id(a?.[0]).c", "id($A)", "$A", "x = (a?.[0]).c"),
        ("js", "a?.b.f();", "$A.f()", "$A.g(1).h", "a?.b.g(1).h;"),
        ("js", "x = a?.b.f()", "$A.f()", "await $A.f()", "x = await a?.b.f()"),
        ("js", "x = a?.b.f()", "$A.f()", "$A?.f()", "x = a?.b?.f()"),
        ("js", "x = a.b.c", "$A.b", "$A?.b", "x = a?.b.c"),
        ("js", "x = a?.b.c", "$A?.b", "$A.b", "x = a.b.c"),
        ("js", "x = f(a?.b, c ?.5 : 1)", "f($A, $B)", "g($B, $A)", "x = g(c ?.5 : 1, a?.b)"),
        ("js", "x = a?.b.f()", "$A.f()", "f($A)", None),
        ("js", "x = a?.b.f()", "$A.f()", "g($A.f())", None),
        ("js", "x = a?.b.indexOf(1) !== -1", "$A.indexOf($B) !== -1", "$A.includes($B)", None),
        ("ts", "x = a?.b.c", "$A?.b", "get($A)", None),
        ("csharp", "var x = a?.b.F();", "$A.F()", "F($A)", None),
        ("swift", "let x = a?.b.f()", "$A.f()", "f($A)", None),
        ("ruby", "x = a&.b.f(1)", "$A.f($B)", "f($A, $B)", None),
        ("php", "<?php $x = $a?->b->f();", "$A->f()", "f($A)", None),
    ],
)
def test_an_optional_chain_skips_what_it_skipped_before(box, lang, before, pattern, rewrite, after):
    text, reply = rewritten(box, lang, before, pattern, rewrite)
    assert text == (after or before)
    assert ("optional chain" in reply) == (after is None)


@pytest.mark.parametrize(
    ("lang", "before", "rewrite", "after"),
    [
        ("js", "async function* f(a) { yield a }", "function $F($$$A, z) { $$$B }",
         "async function* f(a, z) { yield a }"),
        ("js", "function* f(a) { yield a }", "const $F = ($$$A) => { $$$B }", None),
        ("js", "x = function f(a) { a() }", "const $F = ($$$A) => { $$$B }", None),
        ("php", "<?php class A { private function f($a): int { g(); } }", "function $F($$$A, $z) { $$$B }",
         "<?php class A { private function f($a, $z): int { g(); } }"),
    ],
)  # fmt: skip
def test_generators_and_methods_stay_what_they_are(box, lang, before, rewrite, after):
    text, reply = rewritten(box, lang, before, "function $F($$$A) { $$$B }", rewrite)
    assert text == (after or before)
    assert "No matches" not in reply
