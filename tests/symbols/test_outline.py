"""Finding definitions, their lines and their names."""

import argparse
import ast
import asyncio.base_events
import dataclasses
import typing
from pathlib import Path

import click.core
import pytest

from ocbb.errors import OcbbError
from ocbb.hashline.document import Document
from ocbb.symbols import outline
from ocbb.symbols.nearby import reading

# For each file: its text, the lines on which imports start, and each symbol as `kind name first-last`.
SAMPLES = {
    "a.py": (
        """\
#!/bin/python
import os
from a import (
    b)
X = 1
class Table:
    # adds
    @property
    def add_row(self):
        y = 1
        def inner(): pass
    size: int = 3
type A = int
""",
        [2, 3],
        [
            "variable X 5-5",
            "class Table 6-12",
            "method Table.add_row 7-11",
            "function Table.add_row.inner 11-11",
            "variable Table.size 12-12",
            "type A 13-13",
        ],
    ),
    "a.js": (
        """\
const {a} = require("a");
import b from "b";
/** doc */
export const f = async () => {
  const g = function () {};
  let z = 1;
};
Table.prototype.add = function add() {};
module.exports = {
  one() {},
  two: () => 1,
};
describe("rows", () => {
  const q = 1;
  it("adds one", () => {});
});
let p = 1, r = () => 2;
export default class K { x = () => 1; #y() {} }
""",
        [1, 2],
        [
            "function f 3-7",
            "function f.g 5-5",
            "method Table.add 8-8",
            "variable module.exports 9-12",
            "method one 10-10",
            "method two 11-11",
            "test rows 13-16",
            "test adds one 15-15",
            "variable p 17-17",
            "function r 17-17",
            "class K 18-18",
            "method K.x 18-18",
            "method K.#y 18-18",
        ],
    ),
    "a.ts": (
        """\
@Component({})
export class A {
  // c
  @Input()
  @Other() run(): void {}
  @Input() name = "é";
}
export interface I { m(): void }
export type T = 1;
namespace N { export function f() {} }
""",
        [],
        [
            "class A 1-7",
            "method A.run 3-5",
            "variable A.name 6-6",
            "interface I 8-8",
            "method I.m 8-8",
            "type T 9-9",
            "module N 10-10",
            "function N.f 10-10",
        ],
    ),
    "a.vue": (
        """\
<template><p/></template>
<script lang="ts">
export default {
  methods: {
    save() {},
  },
}
</script>
""",
        [],
        ["variable default 3-7", "method default.save 5-5"],
    ),
    "a.go": (
        """\
package a
import "fmt"
// T is.
type T[K any] struct{}
const (
	A = 1
	B = 2
)
// Add adds.
func (t *T[K]) Add() { var x = 1 }
""",
        [2],
        ["type T 3-4", "variable A 6-6", "variable B 7-7", "method T.Add 9-10"],
    ),
    "a.rs": (
        """\
use a::b;
/// Doc
#[derive(Debug)]
pub struct T<K>;
impl<K> Show for T<K> {
    #[inline]
    fn show(&self) {}
}
""",
        [1],
        ["struct T 2-4", "impl T 5-8", "method T.show 6-7"],
    ),
    "A.java": (
        """\
import a.B;
class A {
  int x = 1;
  /** d */
  @Override
  void run() {}
}
""",
        [1],
        ["class A 2-7", "variable A.x 3-3", "method A.run 4-6"],
    ),
    "a.cs": (
        """\
using A;
namespace N {
class A {
  int x = 1;
  [Fact]
  void Run() {}
}
}
""",
        [1],
        ["class A 3-7", "variable A.x 4-4", "method A.Run 5-6"],
    ),
    "a.c": (
        """\
#include <a.h>
#define X 1
typedef struct { int a; } P;
struct q { int a; };
static struct q v = {1};
int g(void);
static char *
f(struct q *a) { int z; }
""",
        [1],
        ["macro X 2-2", "type P 3-3", "struct q 4-4", "variable v 5-5", "prototype g 6-6", "function f 7-8"],
    ),
    "a.cpp": (
        """\
namespace n {
template <class T>
class A {
  void f();
  int& g() { }
};
void A<T>::f() {}
}
""",
        [],
        ["module n 1-8", "class n.A 2-6", "prototype n.A.f 4-4", "method n.A.g 5-5", "function n.A.f 7-7"],
    ),
    "a.rb": (
        """\
module M
  class A
    # c
    def self.f; end
    def g
    end
  end
end
""",
        [],
        ["module M 1-8", "class M.A 2-7", "method M.A.f 3-4", "method M.A.g 5-6"],
    ),
    "a.php": (
        """\
<?php
use A\\B;
class A {
  #[X]
  function f() {}
}
""",
        [2],
        ["class A 3-6", "method A.f 4-5"],
    ),
    "a.kt": (
        """\
import a.B

// c
class A {
  fun f() {}
}
""",
        [1],
        ["class A 3-6", "method A.f 5-5"],
    ),
    "a.swift": (
        """\
import A
struct A {
  init() {}
  func f() {}
}
""",
        [1],
        ["class A 2-5", "method A.init 3-3", "method A.f 4-4"],
    ),
    "a.scala": (
        """\
import a.B
object A {
  def f() = 1
}
""",
        [1],
        ["class A 2-4", "method A.f 3-3"],
    ),
    "a.lua": (
        """\
function M:f() end
local function g() end
""",
        [],
        ["function M.f 1-1", "function g 2-2"],
    ),
    "a.sh": (
        """\
f() {
 :
}
""",
        [],
        ["function f 1-3"],
    ),
}


def outline_of(name, content):
    return outline.of(Document(content.encode() if isinstance(content, str) else content, name))


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(("ending", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")])
def test_each_language_in_each_form_of_file(name, ending, encoding):
    text, imports, symbols = SAMPLES[name]
    found = outline_of(name, text.replace("\n", ending).encode(encoding))
    assert [symbol.first for symbol in found.imports] == imports
    assert [f"{symbol.kind} {symbol.name} {symbol.first}-{symbol.last}" for symbol in found.symbols] == symbols


def python_definitions(node, owner=""):
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            first = min(part.lineno for part in [child, *child.decorator_list])
            yield owner + child.name, first, child.lineno, child.end_lineno
            yield from python_definitions(child, f"{owner}{child.name}.")
        else:
            yield from python_definitions(child, owner)


@pytest.mark.parametrize("module", [argparse, asyncio.base_events, dataclasses, typing, click.core])
def test_python_agrees_with_its_own_parser(module):
    text = Path(module.__file__).read_text(encoding="utf-8")
    lines = text.split("\n")
    found = {(symbol.name, symbol.code_first, symbol.line): symbol for symbol in outline_of("a.py", text).symbols}
    for name, first, line, last in python_definitions(ast.parse(text)):
        symbol = found[name, first, line]
        assert symbol.last >= last
        # Python's parser ends a body before the comments that close it.
        assert all(rest.strip()[:1] in ("", "#") for rest in lines[last : symbol.last])


def test_a_legacy_encoding_is_decoded():
    found = outline_of("a.py", "# coding: latin-1\ndef café(): return 'é'  # é\n".encode("latin-1"))
    assert found.resolve("café")[2:] == (2, 2, 2, 2, None, False)


def test_a_symbol_knows_when_other_code_is_on_its_lines():
    found = outline_of("a.js", "const é = 1, b = 2;\nconst c = 'é'; // fine\nfunction d() {} run();\n")
    assert {symbol.name for symbol in found.symbols if symbol.shares_lines} == {"é", "b", "d"}


def test_exporting_a_class_does_not_make_its_name_ambiguous():
    found = outline_of("a.js", "class Table {}\nexports.Table = Table;\nexports.limit = 3;\n")
    assert (found.resolve("Table").line, found.resolve("limit").line) == (1, 3)


def test_names_resolve_or_list_the_candidates():
    text = "class A:\n  def run(s): pass\n  def x(s): pass\n  def x(s): pass\nclass B:\n  def run(s): pass\n"
    found = outline_of("a.py", text)
    assert [found.resolve(name).line for name in ("A.run", "B::run", "B#run", "run@2", "x@4")] == [2, 6, 6, 2, 4]
    for name, message in {"run": "one of: A.run, B.run", "x": "A.x@3, A.x@4", "rum": "A.run", "zzz": "A, B"}.items():
        with pytest.raises(OcbbError, match=message):
            found.resolve(name)
    assert [found.enclosing(line).name for line in (1, 2, 5)] == ["A", "A.run", "B"]


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [("a.txt", "x", "not supported"), ("a.js", "f();" * 9000, "minified"), ("a.py", "x\n" * (3 << 20), "4 MiB")],
    ids=["text", "minified", "huge"],
)
def test_a_file_with_no_outline_says_why(name, text, reason):
    with pytest.raises(OcbbError, match=reason):
        outline_of(name, text)


MACRO_LOOPS = """\
static long count(void)
{
	long sum = 0;

	for_each_cpu(i)
		sum += queue_of(i)->switches;

	return sum;
}

static void skip(struct entity *entity)
{
	for_each_entity(entity)
		queue_of(entity)->skip = entity;
}

int waiting(int cpu)
{
	return atomic_read(&queue_of(cpu)->waiting);
}
"""


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_macro_that_is_used_as_a_loop_hides_no_function(ending):
    found = outline.of(Document(MACRO_LOOPS.replace("\n", ending).encode(), "a.c")).symbols
    assert [(symbol.name, symbol.first, symbol.last) for symbol in found] == [
        ("count", 1, 9),
        ("skip", 11, 15),
        ("waiting", 17, 20),
    ]


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("int a(void) { return 1; }\n  int b(void) {\n  return 2;\n}\n", 1),
        ("int a(void) {\n  return 1;\n  }\n  int b(void) {\n  return 2;\n}\n", 3),
    ],
)
def test_an_indented_function_is_no_part_of_the_one_above(text, last):
    document = Document(text.encode(), "a.c")
    expected = [("a", 1, last), ("b", last + 1, last + 3)]
    assert [(symbol.name, symbol.first, symbol.last) for symbol in outline.of(document).symbols] == expected
    assert [symbol.name for symbol in reading.definitions(document, [1, last + 2])] == ["a", "b"]
