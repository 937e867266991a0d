"""The names of the programs, subcommands and tasks that are checks. `runners` reads command lines with them."""

import re


def _names(text: str) -> set[str]:
    return {" ".join(name.split()) for name in text.split(",")}


# A program alone, or with the subcommand that makes it a check.
TESTS_AND_LINTERS = _names("""
pytest, py.test, unittest, nose2, tox, nox, doctest, mypy, pyright, basedpyright, pylint, flake8, pyflakes, pycodestyle,
ruff check, ty check, pyrefly check, pyre check, bandit, lint-imports, pre-commit run, manage.py test, django test,
django-admin test, runtests.py, hatch test, rye test, rye lint,
jest, vitest, mocha, ava, tap, jasmine, karma start, playwright test, cypress run, tsc, tsgo, vue-tsc, svelte-check,
eslint, oxlint, stylelint, biome check, biome lint, biome ci, flow check, astro check, next lint, ng test, ng lint,
react-scripts test, deno test, deno lint, deno check, bun test,
cargo test, cargo t, cargo nextest, cargo clippy, cargo check,
go test, go vet, gotestsum, golangci-lint run, staticcheck,
dotnet test, ctest, meson test, bazel test, bazelisk test, clang-tidy, cppcheck, swift test, swiftlint, zig test,
rspec, rubocop, standardrb, rails test, srb tc, phpunit, pest, phpstan, psalm, phpcs, artisan test,
mix test, mix credo, mix dialyzer, rebar3 eunit, rebar3 ct, dart test, dart analyze, flutter test, flutter analyze,
cabal test, stack test, hlint, dune test, dune runtest, lein test, ktlint, detekt, busted, luacheck, prove,
shellcheck, bats, yamllint, hadolint, actionlint, markdownlint, tflint, terraform validate, terraform test,
behave, robot, nosetests, trial, stestr run, setup.py test, manage.py check, pydocstyle, pytype, codespell, vulture,
dmypy run, dmypy check, uvu, tape, xo, standard, knip, wdio run, nuxi typecheck, vue-cli-service lint, craco test,
vue-cli-service test:unit, ember test, hardhat test, forge test, cargo miri, cargo tarpaulin, cargo llvm-cov, ginkgo,
revive, cucumber, brakeman, rails test:system, rails test:all, paratest, behat, codecept,
crystal spec, nimble test, gleam test, ameba, buck2 test, pants test, pants lint, pants check, helm lint, buf lint,
tofu validate, ansible-lint, molecule test, sqlfluff lint, dbt test, markdownlint-cli2, shellspec, pmd check
""")
BUILDS = _names("""
cargo build, cargo b, go build, dotnet build, msbuild, swift build, bazel build, bazelisk build, buck2 build,
cmake --build, meson compile, scons, vite build, next build, nuxt build, nuxi build, astro build, ng build, nest build,
react-scripts build, vue-cli-service build, parcel build, webpack, rollup, tsup, mix compile, rebar3 compile,
cabal build, stack build, dune build, flutter build, gleam build, forge build, hardhat compile, crystal build,
py_compile, compileall, uv build, poetry build, hatch build, pdm build, maturin build, sphinx-build, mkdocs build
""")
# These are builds when they are given a source file.
COMPILERS = _names("cc, c++, gcc, g++, clang, clang++, gfortran, javac, kotlinc, rustc, swiftc, ghc")
ALIASES = {
    "py.test": "pytest",
    "cargo t": "cargo test",
    "cargo c": "cargo check",
    "cargo b": "cargo build",
    "mvnw": "mvn",
    "gradlew": "gradle",
    "gmake": "make",
    "nodejs": "node",
}
# These are checks only with one of the options.
WITH_OPTION = {
    "node": "--test --check",
    "tsx": "--test",
    "black": "--check",
    "isort": "--check --check-only",
    "prettier": "--check -c",
    "rustfmt": "--check",
    "stylua": "--check",
    "clang-format": "--Werror -Werror",
    "pint": "--test",
    "ruff format": "--check",
    "cargo fmt": "--check",
    "deno fmt": "--check",
    "hatch fmt": "--check",
    "terraform fmt": "-check",
    "mix format": "--check-formatted",
    "dart format": "--set-exit-if-changed",
    "dotnet format": "--verify-no-changes",
}
# With one of these options, a check runs nothing or never ends.
NO_RUN = _names("""
--help, -h, --version, -version, --collect-only, --co, --list, --listTests, --list-tests, --dry-run, --init, --watch,
--watchAll, --no-run, --fixtures, --markers, --showConfig, --print-config, --listenvs, --list-sessions, --show-settings
""")
# The same, for the words that mean this only to one program.
NO_RUN_OF = {
    "make": "-n -q -v --just-print",
    "rake": "-T -n -D -P --tasks",
    "ninja": "-n -t",
    "tox": "-l -a list config",
    "nox": "-l",
    "tsc": "-v -w",
    "ctest": "-N",
    "go": "-list",
    "vitest": "watch dev list init",
    "webpack": "serve watch -w",
    "rollup": "-w",
    "cmake": "clean install",
    "xcodebuild": "-list",
}

PACKAGE_MANAGERS = {"npm", "pnpm", "yarn", "bun"}
# After `run`, these take a task of the project's or any program in its environment.
ENVIRONMENT_MANAGERS = {"hatch", "pdm", "pixi", "pipenv", "poetry", "rye"}
# These run tasks by name, several at once.
TASK_RUNNERS = _names("""
make, just, task, rake, mvn, gradle, sbt, ninja, turbo, nx, composer, poe, deno, mise, lerna, zig, xcodebuild, invoke,
inv, ant, mage, mill, gulp, grunt, rush, moon, doit, run-s, run-p, npm-run-all, cargo make, cargo xtask
""")
# The task that a runner takes when it is given none, if by convention that is a check.
DEFAULT_TASKS = {"make": "all", "ninja": "all", "rake": "default"}
INTERPRETERS = {"sh", "bash", "zsh", "ruby", "node", "tsx", "ts-node", "perl", "lua", "Rscript", "pwsh"}

CHECK_TASK = re.compile(
    r"""
      (?: ^ | [-_:./] )
      (?: (?:unit)?tests? | specs? | lint | checks? | type-?check | tsc | mypy | pytest | jest | vitest | eslint
        | rubocop | phpstan | clippy | verify | vet | e2e )
      (?: $ | [-_:./A-Z] )
    | [a-z] (?: Test | Check ) $
    | (?: ^ | : ) (?: ci | qa | validate | cov | coverage | pre-?commit ) $
    """,
    re.VERBOSE,
)
BUILD_TASK = re.compile(r"(?:^|:)(?:all$|(?:build|compile|assemble)(?:$|[-_:A-Z]))")
# These builds also run the project's tests.
TESTING_BUILDS = {"mvn package", "mvn install", "gradle build"}
NOT_A_CHECK = re.compile(r"(?:^|[-_:.])(?:watch|clean|install|setup|deps|update|serve|ui|open|seed)(?:$|[-_:.])")
NOT_A_BUILD = re.compile(r"docker|image|deploy|publish|push")
CHECK_SCRIPT = re.compile(
    r"""
      (?: run[-_]? )? (?: (?: all | unit | self ) [-_]? )?
      (?: tests? | test [-_]? (?: all | suite | runner ) | lint | checks? | typecheck | verify )
      (?: \. (?: sh | py | rb | [cm]?[jt]s | php | pl | lua | ps1 ) )?
    | tests? [-_] [\w-]+ \. (?: py | rb | sh | [cm]?[jt]s | php | lua )
    | [\w.-]+ [-_.] (?: tests? | spec ) \. (?: py | rb | sh | [cm]?[jt]s | php | lua )
    | \w+ \. t
    """,
    re.VERBOSE,
)
# These scripts are checks when they are given no word that sends them to do something else.
PIPELINE_SCRIPT = re.compile(r"(?:^|/)(?:(?:ci|cibuild|build)\.sh|cibuild|\.?ci/run|tests?/(?:run|index)\.\w+)$")
