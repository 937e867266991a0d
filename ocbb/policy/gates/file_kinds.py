"""Tells prose and tests from other files, by their names. A name is relative to the tree's root, with `/` in it."""

import re

_PROSE = re.compile(
    r"""
      \.(?: md | markdown | rst | adoc | asciidoc ) $
    | (?:^|/) (?: README | LICEN[CS]E | COPYING | NOTICE | AUTHORS | CONTRIBUTORS | CHANGELOG | CHANGES | NEWS | TODO )
      (?:\.txt)? $
    | (?:^|/) docs?/ .* \.(?: txt | png | jpe?g | gif | svg ) $
    | (?:^|/) (?: \.gitignore | \.mailmap | CODEOWNERS ) $
    """,
    re.VERBOSE,
)
_TEST_FOLDER = re.compile(r"(?:^|/)(?:tests?|specs?|__tests__|testdata|fixtures|__snapshots__)/")
_TEST_FILE = re.compile(
    r"""
      (?:^|/) (?: test_[^/]+ | tests? ) \.(?: py | rb | rs | [cm]?[jt]s ) $
    | [._] (?: test | spec ) \.\w+ $
    | [a-z] Tests? \.(?: java | kt | cs | php | swift ) $
    | (?:^|/) (?: tests? | __tests__ ) / [^/]+ \.(?: rs | [cm]?[jt]sx? ) $
    """,
    re.VERBOSE,
)
_RUNNER_SETTINGS = re.compile(
    r"""
    (?:^|/) (?: pyproject\.toml | (?:pytest|tox)\.ini | setup\.cfg | conftest\.py | package\.json
              | (?:jest|vite|vitest)\.config\.\w+ ) $
    """,
    re.VERBOSE,
)
_HOUSEKEEPING = re.compile(
    r"""
      (?:^|/) \.(?: github | gitlab | circleci | vscode | idea | devcontainer ) / .* \.(?: ya?ml | json | xml ) $
    | (?:^|/) (?: \.gitlab-ci\.yml | \.editorconfig | \.dockerignore | \.env\.example | renovate\.json ) $
    """,
    re.VERBOSE,
)
_SCRATCH = re.compile(
    r"(?:^|/)_?(?:test_)?(?:repro\w*|debug|scratch|te?mp|try|verify|check|demo)(?:[-_\d][^/.]*)?\.\w+$"
)


def is_prose(name: str) -> bool:
    """Whether a file is only read by people. Among tests, even a Markdown file is taken for a test's input."""
    return bool(_PROSE.search(name)) and not _TEST_FOLDER.search(name)


def holds_tests(name: str) -> bool:
    """Whether a runner would collect tests from the file."""
    return bool(_TEST_FILE.search(name))


def configures_runner(name: str) -> bool:
    """Whether a file can decide which tests a runner collects."""
    return bool(_RUNNER_SETTINGS.search(name))


def is_housekeeping(name: str) -> bool:
    """Whether a file holds settings for CI or for an editor, which the project's tests do not exercise."""
    return bool(_HOUSEKEEPING.search(name))


def is_scratch(name: str) -> bool:
    """Whether a file is named like a script that is written to try something out."""
    return bool(_SCRATCH.search(name))


def is_for_tests(name: str) -> bool:
    """Whether a file holds tests, or their helpers or data."""
    return holds_tests(name) or bool(_TEST_FOLDER.search(name))
