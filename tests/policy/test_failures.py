"""What is added to the result of a failed check, with real runners."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from ocbb.core.events import ToolOutcome
from ocbb.hosts.opencode import saved_output
from ocbb.policy.failures import digest

NODE_PROGRAMS = Path(__file__).parents[1] / "hosts/node_modules/.bin"
PYTHON = {
    "shop/cart.py": "def total(prices):\n    return sum(prices) / 0  # fault\n",
    "test_cart.py": "import unittest\nfrom shop.cart import total\n\n\nclass Cart(unittest.TestCase):\n"
    "    def test_total(self):\n        total([1])\n",
}
NODE = {
    "package.json": "{}",
    "lib/cart.js": "exports.total = (prices) => {\n  return prices.missing.length // fault\n}\n",
    "test/cart.test.js": "const run = globalThis.it ?? ((_, body) => body())\n"
    "run('total', () => { require('../lib/cart.js').total([]) })\n",
}
GO = {
    "go.mod": "module example.test/shop\n\ngo 1.19\n",
    "cart/cart_test.go": 'package cart\n\nimport "testing"\n\nfunc TestSum(t *testing.T) {\n\tt.Error() // fault\n}\n',
}
RUST = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "mod unused;\n#[test]\nfn total() {\n    assert_eq!(1, 2); // fault\n}\n",
    "src/unused.rs": "fn unused() {}\n",
}
CASES = {
    "python -m pytest -q -p no:cacheprovider 2>&1 | tail -40": (PYTHON, "shop/cart.py"),
    "python -m unittest": (PYTHON, "shop/cart.py"),
    "node test/cart.test.js": (NODE, "lib/cart.js"),
    "mocha": (NODE, "lib/cart.js"),
    "jest": (NODE, "lib/cart.js"),
    "vitest run --globals": (NODE, "lib/cart.js"),
    "go test -vet=off ./...": (GO, "cart/cart_test.go"),
    "cargo test --offline --lib": (RUST, "src/lib.rs"),
    "cd src && gcc -c a.c": ({"src/a.c": "int a(void) {\n  return b; // fault\n}\n"}, "src/a.c"),
    "tsc --noEmit a.ts": ({"a.ts": "export {}\nconst a: number = '' // fault\n"}, "a.ts"),
}
# These are read before a test replaces the home directory.
TOOLCHAINS = {
    "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup")),
    "PATH": os.pathsep.join([os.path.dirname(sys.executable), str(NODE_PROGRAMS), os.environ["PATH"]]),
}


def added(desk, command, text, exit_code=1):
    return desk.use("bash", {"command": command}, ToolOutcome(text, exit_code=exit_code))


@pytest.mark.parametrize("command", CASES)
def test_the_failing_line_can_be_edited_without_a_read(desk, repo, command):
    files, faulty = CASES[command]
    for name, text in files.items():
        repo.write(name, text)
    options = {"cwd": repo.root, "env": os.environ | TOOLCHAINS, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(["bash", "-c", command], text=True, **options)
    text = added(desk, command, done.stdout, done.returncode)
    assert faulty in text.splitlines(), done.stdout
    assert "src/unused.rs" not in text.splitlines()
    anchor = re.search(r"^(\d+#\w+)\|.*fault$", text, re.MULTILINE)[1]
    repo.edit(faulty, {"op": "replace", "pos": anchor, "lines": ["mended"]})
    assert (repo.root / faulty).read_text().splitlines()[int(anchor.partition("#")[0]) - 1] == "mended"


def test_only_a_failed_check_gets_rows(desk):
    output = "app.txt:1: error: bad"
    assert "|good" in added(desk, "mypy .", output)
    assert added(desk, "mypy .", output, exit_code=0) == ""
    assert added(desk, "cat log", output) == ""
    assert added(desk, "pytest | tail", "app.txt:1: DeprecationWarning: old\n3 passed, 0 failed", exit_code=0) == ""


def test_rows_are_left_out_only_if_the_check_ran_on_other_contents(desk, repo):
    repo.write("shop/cart.py", PYTHON["shop/cart.py"])
    output = "shop/cart.py:2: ZeroDivisionError\n1 failed"
    for command in ("git stash; pytest; git stash pop", "git  -C . stash -q && pytest; git -C . stash pop"):
        assert "# fault" not in added(desk, command, output)
    for command in ("git stash pop && pytest", "pytest -k 'git stash'", "pytest # after git stash"):
        assert "# fault" in added(desk, command, output)


def test_secret_foreign_and_outside_files_are_never_shown(desk, repo, tmp_path):
    for name in (".env.local", "node_modules/a/index.js", ".venv/lib/a.py"):
        repo.write(name, "hidden\n")
    (tmp_path / "outside.py").write_text("hidden\n")
    (repo.root / "link.py").symlink_to(repo.root / ".env.local")
    (repo.root / "away.py").symlink_to(tmp_path / "outside.py")
    names = [".env.local", "link.py", "away.py", "node_modules/a/index.js", ".venv/lib/a.py", tmp_path / "outside.py"]
    output = "\n".join([*(f'  File "{name}", line 1' for name in names), "app.txt:99: error", "gone.py:1: error"])
    assert added(desk, "pytest", output) == ""


def test_many_failures_add_few_rows(desk, repo):
    repo.write("a.py", "x = 1\n" * 1000)
    output = "\n".join(f"a.py:{line}: error: bad" for line in range(10, 1000, 10))
    assert added(desk, "mypy .", output).count("|x = 1") == 4 * 7


def test_the_digest_keeps_failures_and_totals_and_counts_the_rest():
    failures = [f"FAILED test_a.py::test_{number}" for number in range(40)]
    whole = "\n".join([*failures, "40 failed in 1s", *["noise"] * 5000])
    expected = [*failures[1:31], "40 failed in 1s", "... and 9 more such lines"]
    assert digest.missing(whole, shown=f"{failures[0]}\nnoise") == expected


def test_a_notice_that_names_a_file_of_the_commands_choice_is_ignored(repo):
    assert saved_output.named_in(f"[showing lines 1-2 of 9; full output saved to {repo.root}/.env]") is None


def test_it_is_switched_off_by_name(open_desk):
    assert added(open_desk(disabled_hooks=["failure-hints"]), "mypy .", "app.txt:1: error: bad") == ""
