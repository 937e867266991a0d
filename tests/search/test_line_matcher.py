"""Whatever the in-process matcher answers is ripgrep's answer, and so is a search without Unicode."""

import os
import random

import pytest

from ocbb import process
from ocbb.errors import OcbbError
from ocbb.search import candidates, content, line_matcher, line_regex, listed, literals, simple_regex
from ocbb.search.line_matcher import LineMatcher
from ocbb.search.line_regex import LineRegex
from ocbb.search.query import Query
from ocbb.search.ripgrep import Ripgrep
from tests.support.indexed import IndexedBox
from tests.support.tools import Box

ASCII_WORDS = ["kelvin", "KELVIN", "mist", "alpha", "Alpha_1", "a.b", "foo(1)", "42", "-", "\t", " ", " ", "&", "]"]
ODD_WORDS = ["é", "alphaé", "\u212aelvin", "mi\u017ft", "\u0663", "\u00a0", "\u2028", "\r", "\v", "\f", "\x1c", "\0"]
LITERALS = ["kelvin", "mist", "alpha", "lph", r"a\.b", r"foo\(", "(?:mist|alpha)", "(kelvin|a_1|)"]
ATOMS = [r"\w", r"\W", r"\d", r"\D", r"\s", r"\S", r"\b", r"\B", r"\t", ".", "^", "$", " ", "é", "|", r"\-", r"\&"]
ATOMS += ["[a-k]", "[^a-z]", r"[^\s]", r"[\w.-]", "[A-Z0-9_]", r"[^\W\d]", r"[\]&]", "[^ ]"]
# Each of these means something else to RE2, or is an error to only one of the engines.
TRAPS = ["{", "a{,2}", r"\<", r"\z", r"\pL", "[a&&b]", "[[:alpha:]]", r"[\w-a]", "[z-a]", r"\Qa\E", "(?i)", "(", ")"]
TRAPS += [r"\b{start}", r"\C", r"\101", "a{2,1}", "[]a]", "[a--b]", "[a~~b]", r"\x41", r"\r", r"\n", "*", "(?s)"]
REPEATS = [""] * 6 + ["?", "*", "+", "+?", "{2}", "{0,3}", "{1,}"]
ENCODINGS = ["utf-8"] * 6 + ["utf-8-sig", "utf-16", "latin-1"]


def _content(rng):
    words = ASCII_WORDS + (ODD_WORDS if rng.random() < 0.5 else [])
    lines = ["".join(rng.choices(words, k=rng.randint(0, 5))) for _ in range(rng.randint(0, 8))]
    ending = rng.choice(["\n", "\r\n"])
    text = ending.join(lines) + rng.choice(["", ending, ending, "\r"])
    return text.encode(rng.choice(ENCODINGS), "replace") + rng.choice([b""] * 10 + [b"\xffmist", b"\0\1" * 40])


def _query(rng, *, needs_literal=True):
    ignore_case = rng.random() < 0.3
    if needs_literal and rng.random() < 0.15:
        return Query(rng.choice(ASCII_WORDS + ODD_WORDS[:-1]), ignore_case, literal=True)
    parts = [rng.choice(ATOMS) + rng.choice(REPEATS) for _ in range(rng.randint(0 if needs_literal else 1, 2))]
    if needs_literal:
        parts += rng.choices(LITERALS, k=rng.choice([1, 1, 1, 2]))
    if rng.random() < 0.15:
        parts.append(rng.choice(TRAPS))
    rng.shuffle(parts)
    return Query(rng.choice([""] * 9 + ["(?i)"]) + "".join(parts), ignore_case)


@pytest.fixture
def rng():
    return random.Random(os.environ.get("SEED", "lines"))


@pytest.fixture
def files(repo, rng):
    files = {f"{number % 3}/{number:03}.txt": _content(rng) for number in range(120)}
    repo.fill(files)
    return files


def _lines(hits):
    return {name: found.take(slice(0, None)) for name, found in hits.items() if found}


def _numbers(hits):
    return {name: [line for line, _ in lines] for name, lines in _lines(hits).items()}


@pytest.mark.parametrize("every_line_is_long", [False, True])
def test_the_matcher_gives_ripgreps_lines_and_columns(repo, files, rng, monkeypatch, every_line_is_long):
    if every_line_is_long:
        monkeypatch.setattr(line_regex, "SHORT_LINE", -1)
    compared = _lines if every_line_is_long else _numbers
    ripgrep, answered = Ripgrep(str(repo.root), process.Cancel()), 0
    kinds = {name: content.examine(str(repo.root / name))[0] for name in files}
    for _ in range(700):
        query = _query(rng)
        if matcher := LineMatcher.of(query, literals.required(query.regex, ignore_case=query.ignore_case)):
            found = {name: matcher.hits(data, kinds[name]) for name, data in files.items()}
            accepted = [name for name in found if found[name] is not None]
            assert compared(found) == compared(ripgrep.hits(query, accepted, light=True)), query
            answered += len(_lines(found))
    assert answered > 3000


def test_a_simple_regex_needs_no_unicode_on_ascii(repo, files, rng):
    ripgrep, compared = Ripgrep(str(repo.root), process.Cancel()), 0
    names = [name for name, data in files.items() if data.isascii()]
    for _ in range(150):
        query = _query(rng, needs_literal=False)
        if simple_regex.of(query) and ")" not in query.pattern and "(" not in query.pattern:
            try:
                expected = ripgrep.hits(query, names)
            except OcbbError:
                continue
            assert _lines(ripgrep.hits(query, names, unicode=False)) == _lines(expected), query
            compared += 1
    assert compared > 60


def test_the_regex_for_bytes_matches_every_line_that_the_query_does(repo, files, rng):
    ripgrep, compared = Ripgrep(str(repo.root), process.Cancel()), 0
    for _ in range(250):
        query = _query(rng, needs_literal=rng.random() < 0.3)
        if (loose := simple_regex.for_bytes(query)) and query.pattern.count("(") == query.pattern.count(")"):
            try:
                exact = _lines(ripgrep.hits(query, list(files)))
            except OcbbError:
                continue
            found = _lines(ripgrep.hits(loose, list(files), unicode=False))
            for name, lines in exact.items():
                assert {line for line, _ in lines} <= {line for line, _ in found.get(name, [])}, (query, name)
            compared += bool(exact)
    assert compared > 80


def test_a_mistake_is_told_in_the_callers_terms_when_a_looser_regex_runs_first(repo):
    repo.write("a.txt", "é\n")
    with IndexedBox(repo.root) as box, pytest.raises(OcbbError, match=r"\\w\{3,2\}"):
        box.call("grep", pattern=r"\w{3,2}")


def test_a_line_must_hold_every_literal_of_a_regex(repo):
    repo.fill({"a.txt": "a_common_word x\n" * 30 + "a_common_word: rare\n", "b.txt": "rare\na_common_word, rare"})
    with IndexedBox(repo.root) as box:
        arguments = {"pattern": r"a_common_word\W+rare", "output_mode": "content"}
        assert _answer(box, arguments) == _answer(repo, arguments)
        assert box.call("grep", **arguments).data["total"] == 2


def test_the_lines_that_hold_every_literal_are_found(rng):
    for _ in range(500):
        data = "".join(rng.choices(["abc", "bcd", "xyz", "d", "\n"], k=rng.randrange(30))).encode()
        wanted = rng.choices([b"abc", b"bcd", b"xyz"], k=rng.randint(1, 3))
        found = [data[start:end] for start, end in line_matcher._lines_holding(data, wanted)]
        assert found == [line for line in data.split(b"\n") if all(text in line for text in wanted)]


def _answer(box, arguments):
    try:
        result = box.call("grep", **arguments)
    except OcbbError as error:
        return str(error)
    return result.full_text, result.data


def test_every_path_gives_the_same_pages_context_and_totals(repo, files, rng, monkeypatch):
    """The index with and without the matcher, a scan by directories, and a scan by names, which is the reference."""
    repo.fill({".gitignore": "*.log\n", "1/ignored.log": "alpha mist\n", "2/.env": "alpha kelvin\n"})
    monkeypatch.setattr(candidates, "_LIGHT_BYTES", 0)
    with IndexedBox(repo.root) as indexed:
        for _ in range(120):
            query = _query(rng, needs_literal=rng.random() < 0.7)
            arguments = query._asdict() | {
                "output_mode": rng.choice(["content", "content", "count", "files_with_matches"]),
                "context": rng.choice([0, 0, 2]),
                "offset": rng.choice([0, 0, 7]),
                "head_limit": rng.choice([0, 5]),
                "path": rng.choice(["", "", "0"]),
            }
            expected = _answer(Box(repo.root), arguments)
            assert _answer(indexed, arguments) == expected, arguments
            with monkeypatch.context() as patched:
                patched.setattr(listed, "FEW_FILES", 0)
                assert _answer(Box(repo.root), arguments) == expected, arguments


def test_a_name_is_found_without_starting_a_program(repo, monkeypatch):
    repo.fill({"a.py": "def needle_one():\r\n    pass\r\n", "b.py": "\ufeffneedle_one()  # é"})
    with IndexedBox(repo.root) as box:
        monkeypatch.setattr(Ripgrep, "_run_in_batches", None)
        for pattern in ("needle_one", r"(?i)NEEDLE_one\(", r"def \w+_one|absent"):
            assert box.call("grep", pattern=pattern, output_mode="content").data["files"][0]["path"] == "a.py"


def test_accents_elsewhere_on_a_line_start_no_program(repo, monkeypatch):
    repo.fill({"a.py": "raise OwnError(1)  # café\n", "b.py": "# é: raise Error(\n", "c.py": "raise ÉError()\n"})
    with IndexedBox(repo.root) as box:
        arguments = {"pattern": r"raise \w+Error\("}
        assert box.names("grep", **arguments) == ["a.py", "c.py"]
        monkeypatch.setattr(Ripgrep, "_run_in_batches", None)
        assert box.names("grep", include="[ab].py", **arguments) == ["a.py"]


def test_a_regex_with_more_states_than_re2_can_keep_still_matches(rng):
    regex = LineRegex.of(Query("start[ab]*a[ab]{30}c"))
    line = "start" + "".join(rng.choices("ab", k=500_000)) + "a" * 31
    assert (regex.column(f"{line}c".encode()), regex.column(line.encode())) == (0, line_regex.NO_MATCH)


def test_ripgrep_takes_over_a_long_search(repo, monkeypatch):
    monkeypatch.setattr(candidates, "IN_PROCESS_BYTES", 30_000)
    repo.fill({f"{number:02}": "needle\n" * number for number in range(12)})
    with IndexedBox(repo.root) as box:
        for mode in ("count", "content"):
            arguments = {"pattern": "needle", "output_mode": mode, "head_limit": 100}
            assert _answer(box, arguments) == _answer(repo, arguments)
