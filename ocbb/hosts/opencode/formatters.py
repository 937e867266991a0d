"""Runs the formatters that the user turned on in OpenCode. The hosts run them only for their own tools."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ocbb import dirs, git, invocation, process
from ocbb.config.check import expand
from ocbb.errors import CancelledError, OcbbError
from ocbb.hosts.opencode import settings
from ocbb.hosts.opencode.hosts import Host
from ocbb.workspace import contains

_SECONDS = 60
_WEB = (
    ".js .jsx .mjs .cjs .ts .tsx .mts .cts .html .htm .css .scss .sass .less .vue .svelte "
    ".json .jsonc .yaml .yml .toml .xml .md .mdx .graphql .gql"
)
_RUBY = ".rb .rake .gemspec .ru"


class Builtin(NamedTuple):
    extensions: str
    command: str
    # If any are given, the project must have one of these files, with content that matches its regex.
    markers: tuple[tuple[str, str], ...] = ()


# What the hosts run for a formatter that the config turns on without giving its command.
_BUILTINS = {
    "air": Builtin(".R", "air format"),
    "biome": Builtin(_WEB, "biome format --write", (("biome.json", ""), ("biome.jsonc", ""))),
    "clang-format": Builtin(
        ".c .cc .cpp .cxx .c++ .h .hh .hpp .hxx .h++ .ino .C .H", "clang-format -i", ((".clang-format", ""),)
    ),
    "cljfmt": Builtin(".clj .cljs .cljc .edn", "cljfmt fix --quiet"),
    "dart": Builtin(".dart", "dart format"),
    "dfmt": Builtin(".d", "dfmt -i"),
    "gleam": Builtin(".gleam", "gleam format"),
    "gofmt": Builtin(".go", "gofmt -w"),
    "htmlbeautifier": Builtin(".erb", "htmlbeautifier"),
    "ktlint": Builtin(".kt .kts", "ktlint -F"),
    "latexindent": Builtin(".tex", "latexindent -w -s"),
    "mix": Builtin(".ex .exs .eex .heex .leex .neex .sface", "mix format"),
    "nixfmt": Builtin(".nix", "nixfmt"),
    "ocamlformat": Builtin(".ml .mli", "ocamlformat -i", ((".ocamlformat", ""),)),
    "ormolu": Builtin(".hs", "ormolu -i"),
    "pint": Builtin(".php", "pint", (("composer.json", '"laravel/pint"'),)),
    "prettier": Builtin(_WEB, "prettier --write", (("package.json", r'"prettier"\s*:\s*"'),)),
    "rubocop": Builtin(_RUBY, "rubocop --autocorrect"),
    "ruff": Builtin(
        ".py .pyi",
        "ruff format",
        (
            ("ruff.toml", ""),
            (".ruff.toml", ""),
            *((name, "ruff") for name in ("pyproject.toml", "requirements.txt", "Pipfile")),
        ),
    ),
    "rustfmt": Builtin(".rs", "rustfmt"),
    "shfmt": Builtin(".sh .bash", "shfmt -w"),
    "standardrb": Builtin(_RUBY, "standardrb --fix"),
    "terraform": Builtin(".tf .tfvars", "terraform fmt"),
    "uv": Builtin(".py .pyi", "uv format --"),
    "zig": Builtin(".zig .zon", "zig fmt"),
}
_LOCAL_PROGRAMS = {"biome": "node_modules/.bin", "prettier": "node_modules/.bin", "pint": "vendor/bin"}
# The hosts run a copy of these that they fetch themselves, and so never the project's.
_FETCHED_BY_HOSTS = ("biome", "prettier")

Setting = bool | dict[str, dict[str, Any]] | None


def configured(host: Host) -> Setting:
    """Return the `formatter` setting, merged from OpenCode's config files. v2 does not show a plugin its config."""
    merged: Setting = None
    for value in (document.get("formatter") for document in settings.documents(host.directory)):
        if isinstance(value, dict):
            earlier: dict[str, dict[str, Any]] = merged if isinstance(merged, dict) else {}
            merged = earlier | {k: earlier.get(k, {}) | v for k, v in value.items() if isinstance(v, dict)}
        elif isinstance(value, bool):
            merged = value
    return merged


def run(
    host: Host, setting: Setting, path: str, cancel: process.Cancel | None = None, *, trusted: bool = False
) -> list[str]:
    """Format a file, and return what went wrong. A formatter's own words are left out: they can quote secrets."""
    problems: list[str] = []
    for name, command, environment in _commands(host, setting, path):
        own_command = isinstance(setting, dict) and setting.get(name, {}).get("command")
        if not (trusted or own_command) and name in _FETCHED_BY_HOSTS and _is_in_project(host, command[0]):
            installed = git.outside_program(host.directory, name)
            if not installed:
                problems.append(
                    f"formatter {name} was not run: only the project has it, and the project is not trusted."
                )
                continue
            command = [installed, *command[1:]]
        argv = [expand(part).replace("$FILE", path) for part in command]
        variables = dict(invocation.environ()) | {key: expand(value) for key, value in environment.items()}
        try:
            code = process.run(argv, seconds=_SECONDS, cwd=host.directory, env=variables, cancel=cancel).code
        except CancelledError:
            return [*problems, f"the edit was written, but formatter {name} was cancelled."]
        except OcbbError as error:
            problems.append(f"formatter {name}: {error}")
            continue
        if code:
            problems.append(f"formatter {name} failed with exit code {code}.")
        elif not host.runs_every_formatter:
            break
    return problems


def _is_in_project(host: Host, program: str) -> bool:
    return os.path.isabs(program) and git.in_project(host.directory, program)


def _commands(host: Host, setting: Setting, path: str) -> Iterator[tuple[str, list[str], Mapping[str, str]]]:
    """Yield the name, command and environment of each formatter that applies to the file."""
    if not setting and setting != {}:
        return
    own = setting if isinstance(setting, dict) else {}
    extension = os.path.splitext(path)[1]
    for name in dict.fromkeys([*_BUILTINS, *own]):
        entry, builtin = own.get(name, {}), _BUILTINS.get(name)
        extensions = entry.get("extensions", builtin.extensions.split() if builtin else ())
        # The hosts take ruff and uv as two ways to run one formatter.
        twins = ("ruff", "uv") if name in ("ruff", "uv") else (name,)
        if extension not in extensions or any(own.get(twin, {}).get("disabled") for twin in twins):
            continue
        if not entry.get("command") and name == "uv" and _builtin_command(host, "ruff"):
            continue
        if command := entry.get("command") or (builtin and _builtin_command(host, name)):
            yield name, command, entry.get("environment", {})


def _builtin_command(host: Host, name: str) -> list[str] | None:
    """Return a built-in formatter's command, or None if the project does not use it or it is not installed."""
    builtin = _BUILTINS[name]
    folders = [folder for folder in dirs.ancestors(host.directory) if contains(host.worktree, folder)]
    markers = (_mentions(os.path.join(folder, file), regex) for folder in folders for file, regex in builtin.markers)
    if builtin.markers and not any(markers):
        return None
    program, *arguments = builtin.command.split()
    local = [os.path.join(folder, _LOCAL_PROGRAMS[name], program) for folder in folders if name in _LOCAL_PROGRAMS]
    found = next(filter(None, map(process.executable, local)), None) or next(process.installed(program), None)
    # The project asks for these, and the host would fetch them. Trying the bare name reports their absence.
    return [found or program, *arguments, "$FILE"] if found or local else None


def _mentions(path: str, regex: str) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return bool(re.search(regex.encode(), file.read()))
