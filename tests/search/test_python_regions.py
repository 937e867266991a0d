"""A check of the edited regions must never pass an edit that a parse of the whole file would report."""

import argparse
import inspect
import random

import pytest

from ocbb.search import python_regions, syntax

PADDING = "".join(f"def padding_{number}():\n    return {number}\n" for number in range(150))
TRICKY = '''\
"""A module."""
from __future__ import annotations
import os
TEMPLATE = f"""
def inside(a):
    return {os}
def also_inside():
    pass
"""
@decorator
class Outer:
    x = (1
    @ 2)
    def first(self):
        count = 0
        def inner():
            nonlocal count
            count += 1
        def other():
            return \'\'\'
    def quoted():
        \'\'\'
    if x:
        def second(self): pass
    else:
        y = 1
    @property
    async def third(self, a: int):
        global shared
        # a comment's quote
        try:
            pass
        finally:
            pass
def last():
\treturn 1
'''
LINES = ["pass", '"""doc"""', '"""', "x = (", ")", "else:", "def f():", "def f(): pass", "@wrap", "x = {", "# {", ""]
LINES += ["global x", "nonlocal count", "shared = 1", "from os import *", "from __future__ import division", "y = \\"]
LINES += ["def g(a: (yield)): pass", "[(z := 1) for _ in ()]", "class C: pass", "x = {1: 2}", "if x:", "\f", "a\rb c"]


def edited(lines, chance):
    """Return the lines after up to three random changes near each other, and the hunks."""
    after, hunks, done = [], [], 0
    for start in sorted(chance.sample(range(len(lines) - 300), chance.choice([1, 1, 1, 2, 3]))):
        if start < done:
            continue
        stop = start + chance.choice([0, 0, 1, 1, 2])
        own = lines[start][: len(lines[start]) - len(lines[start].lstrip(b" \t"))]
        indent = chance.choice([own, own, own, b"", b"  ", b"    ", b"\t"])
        new = [indent + chance.choice(LINES).encode() + b"\n" for _ in range(chance.choice([0, 1, 1, 2]))]
        after += lines[done:start]
        hunks.append((start, stop, len(after), len(after) + len(new)))
        after, done = after + new, stop
    return after + lines[done:], hunks


@pytest.mark.parametrize(
    ("source", "rounds"), [(TRICKY, 12000), (inspect.getsource(argparse.HelpFormatter), 600)], ids=["tricky", "real"]
)
def test_no_edit_that_breaks_the_file_is_passed(source, rounds):
    before, chance, passed = (source + PADDING).encode().splitlines(keepends=True), random.Random(7), 0
    assert syntax.python_error(source) is None
    for _ in range(rounds):
        after, hunks = edited(before, chance)
        if python_regions.still_parses(before, after, hunks):
            passed += 1
            assert syntax.python_error(b"".join(after).decode()) is None, b"".join(after[:-300]).decode()
    assert passed > 50


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_an_edit_parses_only_its_definitions_and_a_slip_is_still_reported(box, monkeypatch, ending):
    methods = "".join(f"    def method_{number}(self):\n        return {number}\n" for number in range(400))
    box.write("a.py", f"class Long:\n{methods}".replace("\n", ending))
    parsed, parse = [], syntax.python_error
    monkeypatch.setattr(syntax, "python_error", lambda text: parsed.append(len(text)) or parse(text))
    at = box.read("a.py", offset=1)
    reply = box.edit("a.py", {"pos": at[101], "lines": "        return 0"}, {"pos": at[501], "lines": "        pass"})
    assert "Warning" not in reply and 0 < max(parsed) < 300
    at = box.read("a.py", offset=1)
    assert "syntax error near line 301" in box.edit("a.py", {"pos": at[301], "lines": "        return ("})
