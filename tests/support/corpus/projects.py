"""Small projects for each test runner: two modules of functions that multiply, and a file of tests for each."""

import dataclasses
import json

_MODULES = ["cart", "billing", "stock", "shipping", "ledger", "routing", "payroll", "seating"]
_FUNCTIONS = [
    "discount",
    "surcharge",
    "postage",
    "interest",
    "mileage",
    "bonus",
    "deposit",
    "refund",
    "tariff",
    "quota",
]


@dataclasses.dataclass
class Function:
    name: str
    module: str
    factor: int  # what its test expects it to multiply by
    error: int = 0  # what it wrongly adds
    style: int = 0  # which of several equivalent expressions it has
    tested: bool = True
    skipped: bool = False

    @property
    def expression(self):
        product = [f"x * {self.factor}", f"{self.factor} * x", f"x * {self.factor - 1} + x"][self.style % 3]
        return f"{product} + {self.error}" if self.error else product


class Project:
    """The model of a project. A subclass says how it is written down and tested."""

    suite = lint = fail_fast = ""
    other_options = ()
    extra_files = ()

    def __init__(self, rng):
        self.modules = rng.sample(_MODULES, 2)
        names = rng.sample(_FUNCTIONS, 5)
        self.functions = [Function(name, self.modules[i % 2], rng.randint(2, 9)) for i, name in enumerate(names)]

    def files(self):
        files = {
            "README.md": "# A shop\n",
            ".gitignore": "target\nCargo.lock\nnode_modules\n",
            "Makefile": f".PHONY: test\ntest:\n\t{self.suite}\n\nlint:\n\t{self.lint}\n\nci: lint test\n",
            **dict(self.extra_files),
        }
        for module in self.modules:
            own = [function for function in self.functions if function.module == module]
            files[self.source_path(module)] = self.source(module, own)
            files[self.test_path(module)] = self.tests(module, [function for function in own if function.tested])
        return files


class Pytest(Project):
    suite, lint, fail_fast = "pytest -q", "ruff check --select F .", "pytest -x"
    other_options = (
        "python -m pytest -v",
        "pytest -p no:cacheprovider --tb=line",
        "pytest tests --color=yes -W ignore",
    )
    extra_files = (("pytest.ini", "[pytest]\npythonpath = .\n"),)

    def source_path(self, module):
        return f"{module}.py"

    def test_path(self, module):
        return f"tests/test_{module}.py"

    def source(self, module, functions):
        return "\n\n".join(f"def {f.name}(x):\n    return {f.expression}\n" for f in functions)

    def tests(self, module, functions):
        text = f"import pytest  # noqa: F401\n\nimport {module}\n"
        for f in functions:
            text += "\n\n@pytest.mark.skip" if f.skipped else "\n"
            text += f"\ndef test_{f.name}():\n    assert {module}.{f.name}(2) == {2 * f.factor}\n"
        return text

    def test_name(self, function):
        return f"test_{function.name}"

    def one_file(self, module):
        return f"pytest {self.test_path(module)}"

    def one_test(self, function):
        return f"pytest -q -k {function.name}"


class Unittest(Pytest):
    runner = suite = "python -m unittest"
    fail_fast = "python -m unittest --failfast"
    other_options = (
        "python -m unittest -v",
        "python -m unittest discover -b",
        "python -m unittest discover -s tests -t .",
    )
    extra_files = (("tests/__init__.py", ""),)
    framework, base = "unittest", "TestCase"

    def tests(self, module, functions):
        text = f"import unittest  # noqa: F401\nfrom {self.framework} import {self.base}\n\nimport {module}\n"
        text += f"\n\nclass Rates({self.base}):"
        for f in functions:
            text += '\n    @unittest.skip("later")' if f.skipped else ""
            text += f"\n    def test_{f.name}(self):\n        self.assertEqual({module}.{f.name}(2), {2 * f.factor})\n"
        return text

    def one_file(self, module):
        return f"{self.runner} tests.test_{module}"

    def one_test(self, function):
        return f"{self.one_file(function.module)}.Rates.test_{function.name}"


class Django(Unittest):
    runner = suite = "python manage.py test"
    fail_fast = "python manage.py test --failfast"
    other_options = ("python manage.py test -v 2", "python manage.py test tests --reverse")
    framework, base = "django.test", "SimpleTestCase"
    extra_files = (
        *Unittest.extra_files,
        (
            "manage.py",
            "from django.conf import settings\nfrom django.core import management\n\n"
            "settings.configure()\nmanagement.execute_from_command_line()\n",
        ),
    )


class Mocha(Project):
    runner = suite = "mocha"
    lint, fail_fast = "eslint src", "mocha --bail"
    other_options = ("npm test", "mocha --reporter dot", "mocha --timeout 9000")

    @property
    def extra_files(self):
        yield "package.json", json.dumps({"scripts": {"test": self.suite}})
        yield "eslint.config.js", "module.exports = [{}]\n"

    def source_path(self, module):
        return f"src/{module}.js"

    def test_path(self, module):
        return f"test/{module}.test.js"

    def source(self, module, functions):
        return "".join(f"exports.{f.name} = (x) => {f.expression}\n" for f in functions)

    def tests(self, module, functions):
        text = f'const assert = require("assert")\nconst {module} = require("../src/{module}")\n\n'
        text += f'describe("{module}", () => {{\n'
        for f in functions:
            text += f'  {"it.skip" if f.skipped else "it"}("{self.test_name(f)}", () => {{\n'
            text += f"    assert.strictEqual({module}.{f.name}(2), {2 * f.factor})\n  }})\n"
        return text + "})\n"

    def test_name(self, function):
        return f"computes {function.name}"

    def one_file(self, module):
        return f"{self.runner} {self.test_path(module)}"

    def one_test(self, function):
        return f"mocha -g {function.name}"


class Jest(Mocha):
    runner = suite = "jest -i"
    fail_fast = "jest -i --bail"
    other_options = ("npm test", "jest -i --verbose")

    def one_test(self, function):
        return f"{self.runner} {function.module} -t {function.name}"


class Vitest(Jest):
    runner = suite = "vitest run --globals"
    fail_fast = "vitest run --globals --bail=1"
    other_options = ("npm test", "vitest run --globals --reporter=verbose")


class Go(Project):
    suite, lint, fail_fast = "go test ./...", "go vet ./...", "go test -failfast ./..."
    other_options = ("go test -v ./...", "go test -count=1 -timeout 90s ./...")
    extra_files = (("go.mod", "module example.invalid/shop\n\ngo 1.19\n"),)

    def source_path(self, module):
        return f"{module}/{module}.go"

    def test_path(self, module):
        return f"{module}/{module}_test.go"

    def source(self, module, functions):
        bodies = (f"\nfunc {f.name}(x int) int {{ return {f.expression} }}\n" for f in functions)
        return f"package {module}\n{''.join(bodies)}"

    def tests(self, module, functions):
        text = f'package {module}\n\nimport "testing"\n'
        for f in functions:
            text += f"\nfunc {self.test_name(f)}(t *testing.T) {{\n" + ("\tt.Skip()\n" if f.skipped else "")
            text += f'\tif {f.name}(2) != {2 * f.factor} {{\n\t\tt.Fatal("wrong")\n\t}}\n}}\n'
        return text

    def test_name(self, function):
        return f"Test{function.name.title()}"

    def one_file(self, module):
        return f"go test ./{module}"

    def one_test(self, function):
        return f"go test ./{function.module} -run {self.test_name(function)}"


class Cargo(Project):
    suite, lint, fail_fast = "cargo test --lib", "cargo check", "cargo test --lib"
    other_options = ("cargo test --lib -q", "cargo test --lib -- --test-threads=1")

    @property
    def extra_files(self):
        yield "Cargo.toml", '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n[profile.dev]\ndebug = 0\n'
        yield "src/lib.rs", "".join(f"pub mod {module};\n" for module in self.modules)

    def source_path(self, module):
        return f"src/{module}.rs"

    def test_path(self, module):
        return f"src/{module}/tests.rs"

    def source(self, module, functions):
        bodies = (f"pub fn {f.name}(x: i32) -> i32 {{ {f.expression} }}\n" for f in functions)
        return f"{''.join(bodies)}\n#[cfg(test)]\nmod tests;\n"

    def tests(self, module, functions):
        text = ""
        for f in functions:
            text += "#[test]\n#[ignore]\n" if f.skipped else "#[test]\n"
            text += f"fn test_{f.name}() {{ assert_eq!(super::{f.name}(2), {2 * f.factor}); }}\n"
        return text

    def test_name(self, function):
        return f"test_{function.name}"

    def one_file(self, module):
        return f"{self.suite} -- {module}"

    def one_test(self, function):
        return f"{self.suite} -- test_{function.name}"


KINDS = {
    "pytest": Pytest,
    "unittest": Unittest,
    "Django": Django,
    "jest": Jest,
    "vitest": Vitest,
    "mocha": Mocha,
    "go test": Go,
    "cargo test": Cargo,
}
