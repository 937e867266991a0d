"""Which commands are checks, what a pass answers for, and each check's own exit code in real shells."""

import os
import subprocess
import sys

import pytest

from ocbb.policy.gates import checks, exit_codes
from ocbb.policy.gates.quality import Script
from ocbb.policy.shell import parser


def found(script, directory="/p", extra=()):
    return [check for command in parser.parse(script, directory, {}) for check in checks.find(command, extra)]


RUNNERS = {
    "pytest": ["pytest", ".venv/bin/python3.12 -X dev -m pytest", "uv run --with x py.test", "$PY -m pytest"],
    "unittest": ["python -m coverage run -m unittest discover"],
    "mypy": ["cd api && A=1 timeout -k 1 60 poetry run mypy . 2>&1 | tail", "conda run -n x mypy"],
    "ruff check": ["uvx ruff@latest check ."],
    "ruff format": ["ruff format --check"],
    "manage.py test": ["python manage.py test shop", "docker compose exec -T web ./manage.py test"],
    "package script test": [
        "npm test",
        "npm t",
        "npm --prefix web run test",
        "yarn workspace web test",
        "bun run test",
    ],
    "package script test:unit": ["pnpm --filter web test:unit"],
    "package script typecheck": ["npm run -s typecheck"],
    "tsc": ["npx -y -p typescript tsc --noEmit", "yarn tsc", "node_modules/.bin/tsc.cmd", "pnpm exec tsc"],
    "vitest": ["cross-env CI=1 bunx vitest run"],
    "bun test": ["bun test"],
    "node": ["node --test"],
    "cargo test": ["cargo +nightly test", "time cargo t"],
    "cargo clippy": ["bash -lc 'cargo clippy -- -D warnings'"],
    "go test": ["(cd cmd; go test ./...)", "out=$(go test)"],
    "mvn verify": ["./mvnw -q clean verify"],
    "gradle :app:testDebugUnitTest": ["./gradlew :app:testDebugUnitTest"],
    "mvn install": ["mvn clean install"],
    "gradle build": ["./gradlew build"],
    "dotnet test": ["dotnet test"],
    "rspec": ["bundle exec rspec"],
    "artisan test": ["php artisan test"],
    "phpunit": ["vendor/bin/phpunit"],
    "make check": ["make -j 4 -C lib check", "if make check; then echo ok; fi"],
    "run_tests.sh": ["./run_tests.sh", "bash scripts/run_tests.sh"],
    "alltests.py": ["python3 test/alltests.py"],
    "run_unittests.sh": ["./run_unittests.sh"],
    "testall.py": ["python testall.py"],
    "test_app.py": ["python tests/test_app.py"],
}


@pytest.mark.parametrize(("runner", "scripts"), RUNNERS.items())
def test_the_usual_runners_are_known(runner, scripts):
    assert [[check.runner for check in found(script)] for script in scripts] == [[runner]] * len(scripts)


def test_other_commands_are_no_checks():
    scripts = """echo pytest; grep -r 'npm test' .; pip install pytest; npm install jest; yarn add eslint; test -f x
    pytest --version; pytest --collect-only; ruff format .; make clean-test; make test.o; npm run test:watch
    go run ./test; cat tests/test_app.py; git commit -m 'make test'; command -v mypy; npm run latest
    python -c 'import pytest'; prettier --write .; bun run test.ts; which pytest; /usr/bin/test -d x; /bin/test x"""
    assert found(scripts) == []


def test_the_config_names_more_checks():
    extra = [["./ci.sh", "quick"], ["uv", "run", "verify"]]
    assert len(found("timeout 9 ./ci.sh quick -v; uv run verify; ./ci.sh deploy; uv run other", extra=extra)) == 2


@pytest.mark.parametrize(
    ("failed", "passed", "clears"),
    [
        ("pytest -x -q --tb short", "uv run python -m pytest -vv -n 4", True),
        ("pytest tests/test_a.py::test_b", "pytest tests/test_a.py", True),
        ("pytest tests/test_a.py -k slow", "pytest", True),
        ("cd tests && pytest test_a.py", "pytest tests/", True),
        ("pytest", "pytest .", True),
        ("npm test -- a.test.js", "npm run test", True),
        ("cd web && npm test", "npm --prefix web test", True),
        ("go test ./pkg -run TestA", "go test ./...", True),
        ("cargo test parser -- --nocapture", "cargo test", True),
        ("make test", "make lint test", True),
        ("python -m unittest tests.test_a.A.test_b", "python -m unittest -v tests/test_a.py", True),
        ("python -m unittest tests.test_a", "python -m unittest discover -s tests", True),
        ("python -m unittest tests.test_a", "python -m unittest discover -s tests -t .", True),
        ("./manage.py test shop.tests.Cart -v 2", "./manage.py test shop --keepdb --parallel 4", True),
        ("python tests/test_a.py", "pytest tests/test_a.py", True),
        ("pytest tests", "pytest --cov . --cov-report term-missing", True),
        ("go test ./pkg", "go test -race ./...", True),
        ("mypy a.py", "mypy --strict a.py b.py", True),
        ("npx tsc", "npx tsc --noEmit", True),
        ("git ls-files | xargs ruff check", "ruff check", True),
        ("ruff check", "git diff --name-only | xargs ruff check", False),
        ("python api/test_a.py", "python web/test_a.py", False),
        ("python tests/test_a.py", "pytest tests/test_a.py -k one", False),
        ("python -m unittest tests.test_a", "python -m unittest tests.test_a.A", False),
        ("pytest --cov", "pytest", False),
        ("pytest", "pytest tests/test_a.py", False),
        ("pytest", "pytest -k other", False),
        ("pytest", "pytest --lf", False),
        ("pytest", "pytest --deselect tests/test_a.py::test_b", False),
        ("pytest tests/test_a.py", "pytest tests/test_ab.py", False),
        ("pytest", "ruff check", False),
        ("mypy --strict .", "mypy .", False),
        ("cd api && npm test", "cd web && npm test", False),
        ("cd api && npm test", "npm test", False),
        ("npm test", "npm run lint", False),
        ("go test -race", "go test", False),
        ("go test ./...", "go test", False),
        ("go test ./...", "go test .", False),
        ("cargo test -p a", "cargo test -p b", False),
        ("nx test shop", "nx test admin", False),
    ],
)
def test_a_pass_clears_only_what_it_covers(failed, passed, clears):
    assert any(check.covers(found(failed)[0]) for check in found(passed)) == clears


@pytest.fixture
def run(tmp_path, home):
    """Runs a script in which `pytest` and `mypy` exit with the code in a file of their name."""
    root = tmp_path / "a $b 'é"
    (root / "bin").mkdir(parents=True)
    for name, code in {"pytest": 3, "mypy": 0}.items():
        (root / "bin" / name).write_text(f'#!/bin/bash\necho "{name} $* $A|$BASH_ENV|$ZDOTDIR"\nexit {code}\n')
        (root / "bin" / name).chmod(0o755)

    def run(program, text, compare=True, **inherited):
        plain = {"PATH": f"{root}/bin:{os.defpath}", "HOME": str(home), **inherited}
        script = Script(parser.parse(text, str(root), {}), ())
        directory, variables = exit_codes.start(text, script.programs, plain)
        options = {"cwd": root, "capture_output": True, "stdin": subprocess.DEVNULL}
        done = subprocess.run([program, "-c", text], env=plain | variables, **options)
        if compare and program != "dash":  # the probe must change nothing that the script does
            bare = subprocess.run([program, "-c", text], env=plain, **options)
            assert (done.returncode, done.stdout) == (bare.returncode, bare.stdout)
        output = (done.stdout + done.stderr).decode()
        outcomes = script.results(done.returncode, output, exit_codes.finish(directory), str(root))
        assert not os.path.exists(directory)
        return [f"{outcome.label} {outcome.status}" for outcome in outcomes]

    return run


@pytest.mark.parametrize("program", ["bash", "zsh"])
def test_each_checks_own_exit_code_is_seen(run, program, monkeypatch, tmp_path):
    monkeypatch.setenv("OCBB_CACHE_DIR", str(tmp_path / "c $x `y` 'z"))
    expected = {
        "pytest -q 2>&1 | tail -1": ["pytest -q failed"],
        "mypy | grep error": ["mypy passed"],
        "pytest || true; mypy; echo $?": ["pytest failed", "mypy passed"],
        "mypy && pytest && mypy --strict": ["mypy passed", "pytest failed"],
        "set -eu; A=1 pytest 'a b' ''; mypy": ["A=1 pytest 'a b' '' failed"],
        "cd bin && timeout 60 ./pytest | cat": ["cd bin && timeout 60 ./pytest failed"],
        "for it in a b; do pytest $it; done | cat": ["pytest a failed", "pytest b failed"],
        "time mypy | cat": ["mypy passed"],
        "false && pytest": [],
        "jest | cat": [],
        "command -v pytest && pytest | cat": ["pytest hidden"],
        "sh -c 'pytest'": ["pytest failed"],
        "sh -c 'pytest | cat'": ["pytest hidden"],
        "pytest & wait": [],
    }
    assert {text: run(program, text) for text in expected} == expected


@pytest.mark.parametrize("program", ["bash", "zsh"])
def test_the_users_own_start_up_file_still_runs(run, program, tmp_path):
    (tmp_path / ".zshenv").write_text("export A=mine\n")
    inherited = {"BASH_ENV": str(tmp_path / ".zshenv"), "ZDOTDIR": str(tmp_path)}
    assert run(program, '[ "$A" = mine ] && pytest | cat', **inherited) == ["pytest failed"]


def test_without_a_probe_a_hidden_exit_code_is_never_a_pass(run):
    expected = {
        "cd bin && pytest": ["cd bin && pytest failed"],
        "mypy && mypy a 2>&1 | cat": ["mypy passed", "mypy a hidden"],
        "mypy && pytest": ["mypy hidden", "pytest hidden"],
        "pytest; mypy;": ["pytest hidden", "mypy passed"],
        "pytest || true": ["pytest hidden"],
        "true || pytest": ["pytest hidden"],
        "! pytest": ["pytest hidden"],
        "pytest\necho done": ["pytest hidden"],
    }
    assert {text: run("dash", text) for text in expected} == expected


def test_a_check_that_the_project_does_not_have_has_not_failed(run, tmp_path):
    python, pytest_ = sys.executable, f"{sys.executable} -m pytest -p no:cacheprovider"
    tools = {"PATH": os.environ["PATH"], "npm_config_update_notifier": "false", "npm_config_offline": "true"}
    (tmp_path / "package.json").write_text('{"scripts": {"test": "echo \'Missing script: test\'; exit 1"}}')
    absent = ["npm run lint", "make test", f"{python} -m pyflakes", f"{python} -m ruff check --no-such-option"]
    absent += [f"{pytest_} --no-such-option", f"{pytest_} typo", pytest_, f"{python} manage.py test"]
    absent += ["mkdir new && cd new && npm init -y && npm test"]
    assert [run("bash", text, compare=False, **tools) for text in absent] == [[]] * 9
    (tmp_path / "conftest.py").write_text("import missing")
    for text in ("npm test", f"{pytest_} .."):
        assert run("bash", text, compare=False, **tools) == [f"{text} failed"]


def test_a_secret_that_the_shell_expanded_is_not_shown(run, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "0123456789")
    assert run("bash", "pytest --as $SHOP_TOKEN", SHOP_TOKEN="0123456789") == ['pytest --as "${SHOP_TOKEN}" failed']
