"""Reads what the user's request says about checks. Only English is understood, apart from the names of tests."""

import os
import re

from ocbb.policy.gates.reports import TestName

_CHECKS = r"(?:tests?|specs?|suite|ci|build|lint(?:er|ing)?|checks?|type[ -]?check\w*|pytest|jest|mypy|ruff|tsc|eslint)"
_NOT = r"(?:do not|don['\u2019]?t|no need to|without|never|not)"
_CLAUSE_END = re.compile(r"[.!?;](?:\s|$)|\n|, (?:but|and) ")
_SET_ASIDE = re.compile(rf"\b(?:ignore|leave|unrelated|known|pre-?existing|never mind|{_NOT} (?:fix|touch|worry))\b")
_ABOUT_FAILURES = re.compile(
    rf"""
      \b (?: fix | repair | mend ) \ (?: (?:the|all|our|my|these|those|this|that|unit|failing|broken|red)\ ){{0,4}}
      {_CHECKS} \b
    | \b (?: make | get | until ) \b .{{0,40}} \b {_CHECKS} \b .{{0,20}} \b (?: pass\w* | green ) \b
    | \b {_CHECKS} \ (?: (?:is|are|keeps?|still|now|started)\ ){{0,2}} (?: fail\w* | red | broken | broke ) \b
    | \b (?: fix | repair ) \b .{{0,30}} \b (?: failures? | (?:type|lint)\ errors? ) \b
    """,
    re.VERBOSE,
)
_FAILING_TEST = re.compile(
    r"""
      \b (?: add | write | create | commit ) \b .{0,40} \b (?: failing | red | repro\w* ) \b .{0,20} \b (?:test|spec)
    | \b (?: test | spec ) s? \b .{0,60} \b (?: reproduc | demonstrat | expos | (?:should|must|will|that|to)\ fail )
    | \b reproduce \b .{0,60} \b (?: test | spec )
    | \b tests?\ first \b
    """,
    re.VERBOSE,
)
_FIX = r"(?:fix|implement)(?:ing)?\b|make (?:it|them) pass"
_NO_FIX = re.compile(rf"\b(?:{_NOT}|no|i['\u2019]ll|i will|we['\u2019]ll|we will|before (?:i|we|the)) (?:{_FIX})")
_NO_CHECKS = re.compile(rf"\b(?:{_NOT} run(?:ning)?|skip running) (?:(?:the|any) )?(?:{_CHECKS}|anything)\b")
_STATIC = re.compile(
    r"\b(?:lint\w*|format\w*|typ(?:e|ing)[ -]?(?:error|hint|annotation|check)\w*|mypy|ruff|tsc|eslint)"
)
_REMOVAL = re.compile(
    r"""
    \b (?: remov | delet | drop | prun | retir | revert | replac | rewrit | inlin | deprecat | obsolete | unused | dedup
         | consolidat | get\ rid | rip\ out | dead\ code | no\ longer | stop\ support )
    """,
    re.VERBOSE,
)
_KEEPING = re.compile(rf"\b{_NOT} \w+(?: or \w+)?")
# Words that any test's name may have.
_FILLER = {"test", "should", "when", "with", "the", "and", "for", "not", "can", "has", "that", "return", "work"}


class Request:
    """The user's messages for one request."""

    def __init__(self, text: str) -> None:
        self._text = text.lower()
        # "Ignore test_old, which is known to fail" names a test, and is not about it.
        clauses = [clause for clause in _CLAUSE_END.split(text) if not _SET_ASIDE.search(clause.lower())]
        self._task = "\n".join(clauses).lower()
        self._words = _words("\n".join(clauses))

    @property
    def wants_failing_test(self) -> bool:
        """Whether it asks for a test that fails, and not for the fix as well."""
        rest, refusals = _NO_FIX.subn("", self._text)
        asks_for_test = _FAILING_TEST.search(self._text) or (refusals and re.search(r"\b(?:test|spec)", self._text))
        return bool(asks_for_test) and not re.search(rf"\b(?:{_FIX})", rest)

    @property
    def forbids_checks(self) -> bool:
        return bool(_NO_CHECKS.search(self._text))

    @property
    def allows_skipping(self) -> bool:
        return bool(re.search(r"\b(?:skip|xfail|disable|quarantine|ignore)", self._text))

    @property
    def allows_removing_tests(self) -> bool:
        """Whether it asks to take something away, so that tests may go with it."""
        return bool(_REMOVAL.search(_KEEPING.sub("", self._text)))

    @property
    def is_about_static_checks(self) -> bool:
        return bool(_STATIC.search(self._task))

    def is_about_check(self, runner: str) -> bool:
        """Whether it asks to mend a check whose output names no tests."""
        return bool(_ABOUT_FAILURES.search(self._task)) or runner.removeprefix("package script ") in self._quoted()

    def is_about_test(self, test: TestName, *, by_subject: bool) -> bool:
        """Whether it asks to mend this test. With `by_subject`, it is enough that it speaks of what the test tests."""
        names = [os.path.basename(test.file) if "." in os.path.basename(test.file) else "", test.title]
        # A title of one plain word, as JavaScript's tests can have, is found in too many requests.
        if any(name.lower() in self._task for name in names if re.search(r"[\W_]|.[A-Z]", name)):
            return True
        subject = _words(test.title or os.path.splitext(os.path.basename(test.file))[0]) - _FILLER
        if by_subject and subject and len(subject & self._words) * 2 >= len(subject):
            return True
        names_another = re.search(r"\btest_\w+|\w\.(?:test|spec)\.", self._task)
        return bool(_ABOUT_FAILURES.search(self._task)) and not names_another

    def _quoted(self) -> str:
        return " ".join(re.findall(r"`([^`\n]+)`", self._task))


def _words(text: str) -> set[str]:
    """Split text and identifiers into words in lower case, without their most common endings."""
    words = (word.lower() for word in re.findall(r"[A-Z]?[a-z]{3,}|[A-Z][a-z]{2}|[A-Z]{3,}", text))
    return {re.sub(r"(?<=\w{3})(?:ing|ed|es|s|e)$", "", word) for word in words}
