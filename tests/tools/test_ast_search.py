import json
import random
import subprocess

import pytest

from ocbb.languages import LANGUAGES
from ocbb.search import pattern as patterns
from ocbb.search import structural
from tests.support.samples import SAMPLES
from tests.support.tools import OCBB


def rows(box, pattern, lang, **arguments):
    files = box.call("ast_grep_search", pattern=pattern, lang=lang, **arguments).data["files"]
    return [(file["path"], row["line"]) for file in files for row in file["lines"]]


@pytest.mark.usefixtures("either_engine")
@pytest.mark.parametrize("language", LANGUAGES)
def test_each_language_is_searched_and_rewritten_under_each_extension(box, language):
    sample = SAMPLES[language]
    names = sorted(f"a{suffix}" for suffix in LANGUAGES[language].suffixes if suffix not in (".env", ".tfvars"))
    box.fill(dict.fromkeys(names, sample.source))
    files = box.call("ast_grep_search", pattern=sample.pattern, lang=language).data["files"]
    assert [file["path"] for file in files] == names
    [row] = files[0]["lines"]
    assert "foo" in row["text"]
    assert row["anchor"] == box.read(names[0])[row["line"]]
    reply = box.text("ast_grep_replace", pattern=sample.pattern, rewrite=sample.rewrite, lang=language, dryRun=False)
    assert box.bytes(names[0]).decode() == sample.source.replace("foo", "bar")
    assert "Warning" not in reply


def test_hidden_tsx_header_html_and_named_files_are_searched(tree):
    tree.fill({".hid/a.ts": "foo(1)\n", "b.tsx": "<p>{foo(2)}</p>\n", "script": "foo(3)\n", "x.h": "int x = foo(4);\n"})
    tree.write("page.html", "<script>\nfoo(5)\n</script>\n")
    assert rows(tree, "foo($A)", "typescript") == [(".hid/a.ts", 1), ("b.tsx", 1)]
    assert rows(tree, "foo($A)", "python", paths=["script"]) == [("script", 1)]
    assert rows(tree, "foo($A)", "cpp") == [("x.h", 1)]
    assert rows(tree, "foo($A)", "js") == [("page.html", 2)]


def test_paths_globs_and_ignore_rules(tree):
    tree.fill({".gitignore": "gen/\n", **dict.fromkeys(["a/x.py", "a/x_test.py", "b/x.py", "gen/x.py"], "foo(1)\n")})
    assert rows(tree, "foo($A)", "python", globs=["*.py", "!*_test.py"]) == [("a/x.py", 1), ("b/x.py", 1)]
    assert rows(tree, "foo($A)", "python", paths=["b", "gen"]) == [("b/x.py", 1), ("gen/x.py", 1)]
    assert "missing does not exist" in tree.refused("ast_grep_search", pattern="f()", lang="py", paths=["missing"])


@pytest.fixture(params=["program", "library"])
def either_engine(request, monkeypatch):
    monkeypatch.setattr(structural, "PROGRAM_FROM_BYTES", 0 if request.param == "program" else 10**9)


@pytest.mark.usefixtures("either_engine")
def test_files_that_the_ast_grep_program_passes_over_are_searched(tree):
    files = {
        "-": "\nfoo(1)\n",
        "bom.py": "\ufeff\r\nfoo(1)\r\n",
        "ignored.py": "# ast-grep-ignore\nfoo(1)\n",
        "latin.py": b"# \xe9\nfoo(1)\n",
        "nul.py": "separator = '\0' if columns is None else default_separator\nfoo(1)\n",
        "wide.py": "\nfoo(1)\n".encode("utf-16"),
        "z\udce9.py": "\nfoo(1)\n",
    }
    tree.fill(files | {"empty.py": ""})
    for pattern in ("foo($A)", "$F($A)"):
        result = tree.call("ast_grep_search", pattern=pattern, lang="python", paths=[".", "-"])
        assert not result.warnings
        assert [row["line"] for file in result.data["files"] for row in file["lines"]] == [2] * len(files)


def test_scripts_and_styles_in_components_are_searched(tree):
    vue = "<template><p>{{ foo(0) }}</p></template>\n<script setup generic='T<U>' lang=ts>\nfoo(1)\n</script>\n"
    svelte = "<!-- <script>foo(0)</script> -->\n<script>é</script><script>\n(foo(2))</script>\n"
    tree.fill({"a.vue": vue + "<style lang='scss'>a { color: red; }</style>\n", "b.svelte": svelte})
    tree.fill({"c.astro": "---\nfoo(3)\n---\n", "d.scss": "a {\n  b { color: red; }\n}\n"})
    assert rows(tree, "foo($A)", "ts") == [("a.vue", 3), ("c.astro", 2)]
    assert rows(tree, "foo($A)", "js") == [("b.svelte", 3)]
    assert rows(tree, "color: $A;", "css") == [("a.vue", 5), ("d.scss", 2)]
    assert "the template of a.vue" in tree.text("ast_grep_search", pattern="foo($A)", lang="ts")
    assert not tree.call("ast_grep_search", pattern="foo($A)", lang="ts", paths=["c.astro"]).warnings


@pytest.mark.usefixtures("either_engine")
@pytest.mark.parametrize(
    ("lang", "pattern", "wanted", "unwanted"),
    [
        ("python", "def $F($$$): $$$", ["def a(): pass", "async def b[T](x) -> T: pass"], ["a(1)"]),
        ("python", "def a($X): $$$B", ["def a(x) -> int: pass"], ["def a() -> int: pass", "def b(x) -> a: pass"]),
        ("python", "async def $F($$$):", ["async def a() -> int: pass"], ["def a() -> int: pass"]),
        ("python", "class $C: $$$", ["class A: pass", "class B(A): pass"], []),
        ("typescript", "function $F($$$) { $$$ }", ["function a<T>(x: T): T { return x }"], []),
        ("typescript", "export function $F() { $$$ }", ["export function a(): void {}"], ["function a(): void {}"]),
        ("typescript", "const $F = ($$$) => $B", ["const a = (x: T): T => x", "const b: F = () => 1"], ["const c = 1"]),
        ("typescript", "class $C { $$$ }", ["class A<T> extends B implements C {}"], []),
        ("tsx", "useState($A)", ["useState<string>('');", "useState(1);"], ["useState<T>();", "use<T>(1);"]),
        ("rust", "fn $F($$$) { $$$ }", ["pub async fn a<T>(x: T) -> T where T: A { x }"], []),
        ("rust", "fn $F($$$) -> bool { $$$ }", ["pub fn a() -> bool { true }"], ["pub fn a() -> u8 { 1 }"]),
        ("go", "func $F($$$) { $$$ }", ["func a[T any](x T) (T, error) { return }"], []),
        ("go", "func ($R $T) $F() { $$$ }", ["func (r T) a() int { return 1 }"], ["func (r T) b(x int) int {}"]),
        (
            "java",
            "void $F($$$) { $$$ }",
            ["class A { public static void a() throws B {} }"],
            ["class B { int a() {} }"],
        ),
        ("c", "int $F($$$) { $$$ }", ["static inline int a(void) { return 1; }"], ["static void a(void) {}"]),
        ("csharp", "void $F($$$) { $$$ }", ["class A { public void a() {} }"], ["class B { int a() {} }"]),
        ("kotlin", "fun $F($$$) { $$$ }", ["private fun a(x: Int): Int { return x }"], []),
        ("php", "function $F($$$) { $$$ }", ["<?php function a($x): int { return 1; }"], []),
        ("php", "function $F($$$) { $$$ }", ["<?php class A { public static function a($x): int { return 1; } }"], []),
        (
            "javascript",
            "function $F($$$) { $$$ }",
            ["function* a() {}", "export async function* b(x) {}", "c = function d() {}", "e = function* f() {}"],
            ["g = function () {}", "class H { i() {} }"],
        ),
        ("typescript", "function* $F($$$) { $$$ }", ["function* a(): T {}"], ["function b() {}"]),
        ("swift", "func $F($$$) { $$$ }", ["public func a(x: Int) -> Int { return x }"], []),
        ("cpp", "static_assert(ok($A))", ["static_assert(ok(1));"], ["bool b = ok(2);"]),
        ("dart", "assert(ok($A))", ["void a() { assert(ok(1)); }"], ["void b() { ok(2); }"]),
        ("solidity", "revert(why($A))", ["function a() { revert(why(1)); }"], ["function b() { why(2); }"]),
    ],
)
def test_a_pattern_finds_what_its_author_means(box, lang, pattern, wanted, unwanted):
    box.write("code", "\n".join([*wanted, *unwanted]) + "\n")
    assert [line for _, line in rows(box, pattern, lang, paths=["code"])] == list(range(1, len(wanted) + 1))


@pytest.mark.usefixtures("either_engine")
@pytest.mark.parametrize(
    ("pattern", "rule", "lines"),
    [
        ("", {"kind": "lambda", "has": {"kind": "call"}}, [3]),
        ("", '{"pattern": "log($A)", "not": {"inside": {"kind": "lambda"}}}', [1, 2]),
        ("log($A)", "inside: {pattern: 'def $F(): $$$', stopBy: end}", [2]),
        ("log($A)", "constraints: {A: {regex: '^[13]$'}}\nkind: call", [1, 3]),
        ("", "id: x\nlanguage: python\nutils: {two: {regex: '^2$'}}\nrule: {kind: integer, matches: two}", [2]),
    ],
)
def test_rule_objects(box, pattern, rule, lines):
    box.write("a.py", "log(1)\ndef f() -> None: log(2)\nlambda: log(3)\nlambda: 4\n")
    assert rows(box, pattern, "python", rule=rule) == [("a.py", line) for line in lines]


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("kind: nonesuch", "nonesuch"),
        ("colour: red", "colour"),
        ("pattern: def $F(): $$$", "in quotes"),
        ("call", "must be an object"),
        ("any: [&a {kind: call}, *a]", "alias"),
        ("", "Give a pattern"),
    ],
)
def test_a_faulty_rule_is_explained(box, rule, cause):
    assert cause in box.refused("ast_grep_search", rule=rule, lang="python")


def test_beside_a_rule_a_word_in_the_shell_is_a_path(box):
    box.fill({"src/a.py": "f(1)\n", "b.py": "f(src)\n"})
    assert box.cli("tool", "ast_grep", "--rule", "kind: call", "-l", "py", "src").stdout.startswith("src/a.py\n1#")


def test_many_matches_on_one_long_line_take_little_memory(box):
    box.write("a.js", "ping(1234);" * 20_000)
    command = ["sh", "-c", 'ulimit -d 1000000 && exec "$@"', "sh", *OCBB, "tool", "ast_grep", "ping($A)", "-l", "js"]
    done = subprocess.run([*command, "--json"], cwd=box.root, capture_output=True, check=True)
    assert json.loads(done.stdout)["total"] == 20_000


@pytest.mark.parametrize(
    ("pattern", "lang", "cause"),
    [
        ("foo(", "python", "not complete python code"),
        ("foo(.*)", "python", "looks like a regex"),
        (r"foo\w+", "typescript", "looks like a regex"),
        ("a = 1; b = 2", "javascript", "Multiple AST nodes"),
        (" ", "python", "must be code"),
        ("foo", "cobol", "Use one of: bash"),
    ],
)
def test_a_faulty_pattern_is_explained(tree, pattern, lang, cause):
    assert cause in tree.refused("ast_grep_search", pattern=pattern, lang=lang)


def test_patterns_that_ast_grep_alone_would_miss(tree):
    tree.fill({"a.py": "def f(a):\n    return -a\n", "a.c": "void g() {\n  foo(1);\n  int x = sizeof(foo(2));\n}\n"})
    for pattern in ("def $F($$$):", "def $F($$$): $$$"):
        assert rows(tree, pattern, "python") == [("a.py", 1), ("a.py", 2)]
    assert rows(tree, "-$A", "python") == [("a.py", 2)]
    assert rows(tree, "foo($A)", "c") == [("a.c", 2), ("a.c", 3)]
    assert not tree.call("ast_grep_search", pattern='"absent": "$A"', lang="json").found
    assert "goes in quotes" in tree.refused("ast_grep_search", pattern='"absent": $A', lang="json")
    assert "looks like a regex" in tree.text("ast_grep_search", pattern="foo|bar", lang="python")


def test_large_results_have_a_true_total_and_long_matches_are_elided(tree):
    tree.fill({"a.py": "self.x\n" * 20_000, "b.py": "def f():\n" + "    x = 1\n" * 30})
    text = tree.text("ast_grep_search", pattern="self.$A", lang="python")
    assert text.endswith("[1-50 of 20000 matches in 1 file; continue with offset=50]")
    assert rows(tree, "def $F(): $$$", "python") == [("b.py", 1), ("b.py", 2), ("b.py", 31)]
    assert rows(tree, "self.$A", "python", offset=9, head_limit=1, context=1) == [("a.py", n) for n in (9, 10, 11)]


def test_parsing_only_files_with_the_patterns_words_loses_no_match(tree, monkeypatch):
    rng = random.Random(1)
    names = ["alpha", "beta", "Alpha", "gamma_1"]
    shapes = {
        "python": ("py", ["{}({})", "{}.{}", "{} = '{}'", "import {}.{}", "{}(x, {}=1)  # note"]),
        "typescript": ("ts", ["{}({})", "new {}<{}>()", "let {}: {}", "{}('{}')"]),
        "bash": ("sh", ["{} {}", "{}={}", "if {}; then {}; fi", "if {}; then {}"]),
    }
    queries = []
    for lang, (extension, forms) in shapes.items():
        for number in range(25):
            tree.write(f"{number}.{extension}", rng.choice(forms).format(*rng.choices(names, k=2)) + "\n")
        queries += [(rng.choice(forms[:3]).format(*rng.choices([*names, "$A", "$B"], k=2)), lang) for _ in range(20)]
    filtered = [rows(tree, *query) for query in queries]
    prepare = patterns.prepare
    monkeypatch.setattr(patterns, "prepare", lambda *arguments: prepare(*arguments)._replace(words=()))
    assert filtered == [rows(tree, *query) for query in queries]
    assert sum(map(bool, filtered)) > 20


@pytest.mark.usefixtures("either_engine")
@pytest.mark.parametrize(
    ("lang", "pattern", "source", "lines"),
    [
        ("js", "f(m($C))", "f(/* é */ m(a))\nf(m(b))\nf(/* m(c) */ d)\n", [1, 2]),
        ("js", "f(/* c */ m($C))", "f(/* c */ m(a))\nf(/* d */ m(b))\n", [1]),
        ("c", "f(m($C))", "void g() {\nf(/* c */ m(a));\n}\n", [2]),
        ("rust", "f(m($C))", "fn g() {\nf(/* c */ m(a));\n}\n", [2]),
        ("py", "f(k=$A)", "f(  # c\n  k=1)\nf(j=1)\n", [1, 2]),
        ("py", "f($$$)", "g(x for x in y)\nf(x for x in y)\n", [2]),
        ("py", "f($A) == f($A)", "f(x for x in y) == f(x for x in z)\nf(a) == f(a)\n", [2]),
        ("py", "f($A, $$$)", "f()\nf(a)\nf(a, b)\n", [2, 3]),
        ("py", "x = ($A, $$$)", "x = (a)\nx = (a, b)\n", [2]),
        ("py", "def $F(self, $$$): $$$", "def a(self) -> int: ...\ndef b(): ...\n", [1]),
        ("ts", "f(m($C))", "f(m<T>(a))\nf(n<T>(a))\n", [1]),
        ("ts", "const $A = 1", "const a: T = 1\nconst b: T = 2\n", [1]),
        ("ts", "Array<$T>", "let a: Array<b>\nlet c: Set<d>\n", [1]),
        ("swift", "f($A)", "let a = 2 * f(b + c)\nlet d = !f(e)\nlet g: T = .f(h)\n", [1, 2]),
    ],
)
def test_code_that_the_pattern_does_not_count_hides_no_match(box, lang, pattern, source, lines):
    box.write("source", source)
    assert [line for _, line in rows(box, pattern, lang, paths=["source"])] == lines


@pytest.mark.usefixtures("either_engine")
def test_macros_that_may_hold_a_match_are_named(box):
    box.fill({"a.rs": "fn f() { assert!(x.unwrap()); }\n", "b.rs": "fn f() { assert!(x); y.unwrap(); }\n"})
    box.write("c.c", "#define DROP(p) release(p)\n")
    assert "macros in a.rs, where `unwrap`" in box.text("ast_grep_search", pattern="$A.unwrap()", lang="rust")
    assert "macros in c.c, where `release`" in box.text("ast_grep_search", pattern="release($A)", lang="c")
