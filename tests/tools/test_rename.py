"""ast_grep_replace with a bare name for a bare name: a rename from syntax alone."""

import pytest

from tests.support.tools import anchors


def rename(box, lang, old="old", new="new", **arguments):
    return box.text("ast_grep_replace", pattern=old, rewrite=new, lang=lang, **{"dryRun": False} | arguments)


def refusal(box, lang, old="old", new="new"):
    before = box.snapshot()
    message = box.refused("ast_grep_replace", pattern=old, rewrite=new, lang=lang, dryRun=False)
    assert box.snapshot() == before
    return message


# In these sources, `NEW` marks a place that is renamed and `old` one that stays.
CASES = {
    "a function": (
        "python",
        {
            "pkg/a.py": "__all__ = ['NEW']\ndef NEW(): 'old'\ndef f(old=NEW):\n    return old, g(old=1), old.old\n",
            "b.py": "import os, pkg.a\nfrom pkg.a import NEW, NEW as x\n"
            "pkg.a.NEW(f'{NEW}', os.old)  # old\n[old for old in NEW]\n",
            "pkg/__init__.py": "from .a import NEW as NEW\n",
            "c.py": "from requests import old\nold()\n",
            "d.py": "from .old import NEW\ndef f():\n    global NEW\n    return NEW\n",
        },
    ),
    "a method and its override": (
        "python",
        {
            "a.py": "class A:\n    def NEW(self): ...\n    b = NEW\nclass B(A):\n    def NEW(self):\n"
            "        old = super().NEW()\n        return old\nx.y.NEW()\n",
        },
    ),
    "a field": (
        "python",
        {
            "a.py": "import subprocess\nclass A:\n    def __init__(self, NEW):\n        self.NEW = NEW\n"
            "A(NEW=1).NEW\nsubprocess.run(old=1)\nt.join(old=2)\n",
        },
    ),
    "a class": ("python", {"a.py": "\ufeffclass NEW: ...\r\ndef f(é: 'NEW', b: Literal['old']) -> NEW: ...\r\n"}),
    "a TypeScript type": (
        "typescript",
        {
            "a.ts": "export class NEW {}\nlet a: NEW = new NEW()\n",
            "b.tsx": "import { NEW } from './a'\nimport * as m from './a'\nexport { NEW as b }\n"
            "let c: m.NEW = <NEW />\nx.old\n",
        },
    ),
    "a TypeScript method": (
        "typescript",
        {
            "a.ts": "interface I { NEW(): void }\n"
            "class A implements I { NEW() { const old = this.NEW; return old } }\na?.NEW({ NEW: 1 })\n",
        },
    ),
    "CommonJS": (
        "javascript",
        {
            "a.js": "function NEW() {}\nmodule.exports = { NEW }\nfunction f(old) { return { old } }\n",
            "b.js": "const { NEW } = require('./a')\nconst a = require('./a')\nexports.NEW = a.NEW\n"
            "NEW(require('fs').old)\n",
        },
    ),
    "Go": ("go", {"a.go": 'package a\nimport "os"\ntype T struct{}\nfunc (t T) NEW() { t.NEW(); os.old() }\n'}),
    "Rust": ("rust", {"a.rs": 'struct S { NEW: u8 }\nfn f(s: S) { println!("{}", s.NEW); S { NEW: 1 }; }\n'}),
    "C": ("c", {"a.h": "int NEW(void);\n", "a.c": "int NEW(void) { return NEW(); } /* old */\n"}),
    "Java": ("java", {"A.java": "class A { void NEW() { NEW(); a.NEW(); f(A::NEW); } }\n"}),
    "Ruby": ("ruby", {"a.rb": "class A\n  def NEW; end\nend\nA.make.NEW\n"}),
    "PHP": ("php", {"a.php": "<?php\nclass A { function NEW() { return $this->NEW(); } }\n"}),
}


@pytest.mark.parametrize("case", CASES)
def test_what_is_renamed(box, case):
    lang, files = CASES[case]
    box.fill({name: text.replace("NEW", "old") for name, text in files.items()})
    rename(box, lang, new="fresh")
    assert {name: box.bytes(name).decode().replace("fresh", "NEW") for name in files} == files


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.js", "const old = 1\nf({ old }).old\n", "const fresh = 1\nf({ old: fresh }).old\n"),
        ("a.js", "function f({ old }) { return old }\n", "function f({ old: fresh }) { return fresh }\n"),
        (
            "a.js",
            "class A { old() {} }\n{ let { old } = a; old() }",
            "class A { fresh() {} }\n{ let { fresh: old } = a; old() }",
        ),
        ("a.rs", "fn f(old: u8) -> S { S { old } }\n", "fn f(fresh: u8) -> S { S { old: fresh } }\n"),
    ],
)
def test_shorthand_keeps_its_meaning(box, name, before, after):
    box.write(name, before)
    rename(box, name[2:], new="fresh")
    assert box.bytes(name).decode() == after


def test_what_is_left_is_listed_with_anchors_that_hold(tree):
    tree.fill(
        {"src/a.py": "def old(): ...\ngetattr(m, 'old')\ndef f(old): ...\n", "b.py": "old()\n", "a.md": "Call old.\n"}
    )
    reply = rename(tree, "python", paths=["src"])
    assert f"Strings and comments, not renamed:\nsrc/a.py\n{tree.read('src/a.py')[2]}|" in reply
    assert f"and members, not renamed:\nsrc/a.py\n{tree.read('src/a.py')[3]}|" in reply
    assert f"rule, not renamed:\nb.py\n{tree.read('b.py')[1]}|" in reply
    assert f"file, not renamed:\na.md\n{tree.read('a.md')[1]}|" in reply


def test_unrelated_definitions_stop_the_first_call_and_can_be_narrowed(box):
    source = "class A:\n    def old(self): self.old()\nclass B:\n    def old(self): ...\n"
    box.write("a.py", source)
    message = refusal(box, "python")
    assert "2 definitions" in message and list(anchors(message)) == [2, 4]
    rename(box, "python", rule="{inside: {kind: class_definition, regex: ^class A, stopBy: end}}")
    assert box.bytes("a.py").decode() == source.replace("old", "new", 2)
    box.write("a.py", source)
    rename(box, "python")
    assert box.bytes("a.py").decode() == source.replace("old", "new")


@pytest.mark.parametrize(
    ("source", "old", "new", "cause"),
    [
        ("def old(): ...\ndef f(new): old()\n", "old", "new", "already in use"),
        ("class A:\n    def old(s): ...\n    def new(s): ...\n", "old", "new", "already in use"),
        ("def old(): ...\n", "old", "class", "keyword"),
        ("class A:\n    def get(s): ...\nd.get(1)\n", "get", "fetch", "Built-in types"),
    ],
)
def test_a_doubtful_rename_writes_nothing(box, source, old, new, cause):
    box.write("a.py", source)
    assert cause in refusal(box, "python", old, new)


def test_a_search_for_a_bare_name_finds_members_keys_and_types(box):
    box.write("a.ts", "class old {}\na.old\nlet b: old\nf({ old })\n'old'\nolder\n")
    assert list(anchors(box.text("ast_grep_search", pattern="old", lang="ts"))) == [1, 2, 3, 4]


def test_a_rename_goes_ahead_once_its_clash_is_gone(box):
    box.write("a.py", "def old(): ...\ndef new(): old()\n")
    refusal(box, "python")
    box.write("a.py", "def old(): ...\n")
    assert rename(box, "python").startswith("Made 1 replacement")
