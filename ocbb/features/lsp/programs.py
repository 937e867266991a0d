"""Finding a server's program and the toolchain that it needs.

Unless the project is `trusted`, nothing that came with it is chosen.
"""

import glob
import os
from collections.abc import Iterable, Sequence

from ocbb import dirs, git, invocation, process


def command(choices: Sequence[Sequence[str]], root: str, *, trusted: bool) -> list[str] | None:
    """Return the first of the commands that can work, with its program's full path."""
    found = []
    for name, *arguments in choices:
        name = invocation.expanduser(name)
        paths = filter(os.path.isfile, [name]) if os.path.isabs(name) else process.installed(name)
        found += [[path, *arguments] for path in _allowed(paths, root, trusted) if _is_server(path)][:1]
    # Without a tsserver, typescript-language-server is kept only so that it can say what is missing.
    return min(
        found, key=lambda argv: wraps_tsserver(argv[0]) and not tsserver(argv[0], root, trusted=trusted), default=None
    )


def wraps_tsserver(program: str) -> bool:
    return stem(program) == "typescript-language-server"


def tsserver(program: str, root: str, *, trusted: bool) -> str | None:
    """Return the path of the project's own tsserver, or else of an installed one."""
    near = [*dirs.ancestors(root), *dirs.ancestors(os.path.realpath(program))]
    paths = [os.path.join(directory, "node_modules", "typescript", "lib", "tsserver.js") for directory in near]
    paths += [os.path.join(_package(executable), "lib", "tsserver.js") for executable in process.installed("tsserver")]
    return next(iter(_allowed(filter(os.path.isfile, paths), root, trusted)), None)


def interpreter(root: str, *, trusted: bool) -> str | None:
    """Return the Python of the project's virtual environment, or else of the active one."""
    above, top = dirs.ancestors(root), git.top(root)
    near = above[: above.index(top) + 1] if top in above else [root]
    homes = [os.path.join(folder, name) for folder in near for name in (".venv", "venv")]
    homes += filter(None, [invocation.environ().get("VIRTUAL_ENV")])
    program = os.path.join("Scripts", "python.exe") if os.name == "nt" else os.path.join("bin", "python")
    found = filter(os.path.isfile, (os.path.join(home, program) for home in homes))
    return next(iter(_allowed(found, root, trusted)), None)


def site_packages(python: str) -> list[str]:
    """Return where a virtual environment keeps its packages, found without running its Python."""
    home = glob.escape(os.path.dirname(os.path.dirname(python)))
    return sorted(glob.glob(f"{home}/lib/python*/site-packages") + glob.glob(f"{home}/Lib/site-packages"))


def _allowed(paths: Iterable[str], root: str, trusted: bool) -> Iterable[str]:
    return (path for path in paths if trusted or not git.in_project(root, path))


def _is_server(path: str) -> bool:
    """Return whether the program can run as a language server."""
    if stem(path) == "tsc":
        # TypeScript 7 is a language server itself, and is the first to come without the compiler as a library.
        package = _package(path)
        return os.path.isdir(os.path.join(package, "lib")) and not os.path.isfile(f"{package}/lib/typescript.js")
    rustup = os.path.join(os.path.dirname(path), "rustup")
    if stem(path) == "rust-analyzer" and os.path.exists(rustup) and os.path.samefile(path, rustup):
        # rustup puts this link on PATH whether or not the component is installed.
        home = invocation.environ().get("RUSTUP_HOME") or invocation.expanduser("~/.rustup")
        return bool(glob.glob("toolchains/*/bin/rust-analyzer", root_dir=home))
    return True


def _package(program: str) -> str:
    """Return the TypeScript package that a command belongs to. On Windows, npm's commands are no links."""
    if os.name == "nt":
        return os.path.join(os.path.dirname(program), "node_modules", "typescript")
    return os.path.dirname(os.path.dirname(os.path.realpath(program)))


def stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]
