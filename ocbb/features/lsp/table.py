"""The language servers that ocbb knows, and those that the user's config adds."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ocbb import languages
from ocbb.config.types import Config, LanguageServer
from ocbb.features.lsp import programs


class Server(NamedTuple):
    name: str
    commands: tuple[tuple[str, ...], ...]  # the first that is installed is used
    extensions: tuple[str, ...]
    install: str = ""
    markers: tuple[str, ...] = ()  # files that mark a project's root
    outermost: bool = False  # whether the root is the highest marked directory rather than the nearest
    optional: bool = False  # runs only beside another server, and only where there is a marker
    setup: tuple[str, ...] = ()  # patterns for further files whose change takes a restart
    initialization: Mapping[str, Any] = {}
    settings: Mapping[str, Any] = {}
    pushed_settings: bool = False  # whether the settings are sent unasked, as older servers need
    env: Mapping[str, str] = {}
    language: str = ""  # the protocol's name for the language, if the extension does not tell
    finds_users: bool = False  # whether it finds a symbol's uses in files that were never opened
    listed: str = ""  # a regex for the log line that says that it has found the project's files, and how many
    reports_status: bool = False  # whether it says when it has loaded, as rust-analyzer does
    runs_project_code: bool = False  # whether it always loads the project's plugins, configs as code or build scripts
    caveat: str = ""  # what its diagnostics leave out


_SCRIPTS = languages.lsp_suffixes("typescript", "javascript")
_NODE = ("package.json", "tsconfig.json", "jsconfig.json")
_ESLINT = (
    *(f"eslint.config.{suffix}" for suffix in ("js", "mjs", "cjs", "ts", "mts", "cts")),
    *(f".eslintrc{suffix}" for suffix in ("", ".js", ".cjs", ".json", ".yaml", ".yml")),
)

BUILT_IN = (
    Server(
        "pyright",
        (("pyright-langserver", "--stdio"), ("basedpyright-langserver", "--stdio")),
        languages.lsp_suffixes("python"),
        "npm install -g pyright",
        ("pyrightconfig.json", "pyproject.toml", "setup.py", "setup.cfg"),
        settings={"python": {"analysis": {"autoSearchPaths": True}}},
        finds_users=True,
        listed=r"Found (\d+) source files?|No source files found",
    ),
    Server(
        "typescript",
        (("typescript-language-server", "--stdio"), ("tsc", "--lsp", "--stdio")),
        _SCRIPTS,
        "npm install -g typescript@7",
        _NODE,
        outermost=True,
        setup=("tsconfig.*.json",),
        # The syntax server would answer from one file while the project loads. Type acquisition downloads.
        initialization={
            "disableAutomaticTypingAcquisition": True,
            "tsserver": {"useSyntaxServer": "never", "useClientFileWatcher": True},
        },
        settings={"typescript": {"disableAutomaticTypeAcquisition": True}},
    ),
    Server(
        "svelte",
        (("svelteserver", "--stdio"),),
        (".svelte",),
        "npm install -g svelte-language-server",
        _NODE,
        setup=("svelte.config.*",),
        runs_project_code=True,
    ),
    Server(
        "eslint",
        (("vscode-eslint-language-server", "--stdio"),),
        _SCRIPTS,
        "npm install -g vscode-langservers-extracted",
        _ESLINT,
        optional=True,
        runs_project_code=True,
        setup=("package.json", ".eslintignore"),
        # The server reads each of these without a default.
        settings={
            "validate": "on",
            "run": "onType",
            "nodePath": None,
            "experimental": {},
            "problems": {},
            "rulesCustomizations": [],
            "onIgnoredFiles": "off",
            "codeAction": {"disableRuleComment": {"enable": False}, "showDocumentation": {"enable": False}},
        },
    ),
    Server(
        "bash",
        (("bash-language-server", "start"),),
        (".sh", ".bash"),  # it does not know zsh
        "npm install -g bash-language-server",
        setup=(".shellcheckrc",),
        settings={"bashIde": {"backgroundAnalysisMaxFiles": 0}},
    ),
    Server(
        "gopls",
        (("gopls",),),
        languages.lsp_suffixes("go"),
        "go install golang.org/x/tools/gopls@latest",
        ("go.work", "go.mod"),
        outermost=True,
        setup=("go.sum",),
        initialization={"pullDiagnostics": True},
        finds_users=True,
    ),
    Server(
        "rust-analyzer",
        (("rust-analyzer",),),
        languages.lsp_suffixes("rust"),
        "rustup component add rust-analyzer",
        ("Cargo.toml",),
        outermost=True,
        # `cargo check` sees only the disk, reports at no set time and locks the build directory.
        initialization={"checkOnSave": False},
        settings={"rust-analyzer": {"checkOnSave": False}},
        finds_users=True,
        reports_status=True,
        runs_project_code=True,
        caveat="rust-analyzer finds only some of the compiler's errors. Run cargo check for all.",
    ),
)


class ServerAvailability(NamedTuple):
    name: str
    extensions: tuple[str, ...]
    program: str | None
    install: str


def survey(directory: str, settings: Config) -> list[ServerAvailability]:
    """Return each server that is turned on, with its program if that is installed. Nothing is started."""
    found = [(server, programs.command(server.commands, directory, trusted=True)) for server in configured(settings)]
    return [
        ServerAvailability(server.name, server.extensions, argv[0] if argv else None, server.install)
        for server, argv in found
    ]


def configured(settings: Config) -> list[Server]:
    """Return the servers that are turned on. The user's own come first, and so answer first."""
    known = {server.name: server for server in BUILT_IN}
    own = {name: Server(name, (), (), pushed_settings=True) for name in settings.lsp if name not in known}
    servers = []
    for name, server in ({} if settings.tools.lsp is False else own | known).items():
        entry = settings.lsp.get(name)
        if not entry or not entry.disabled:
            servers.append(_adjusted(server, entry) if entry else server)
    return servers


def _adjusted(server: Server, entry: LanguageServer) -> Server:
    if (
        entry.command
        and server.commands
        and programs.stem(entry.command[0]) not in (command[0] for command in server.commands)
    ):
        # Another program under a known name will not write the known one's messages.
        server = server._replace(listed="", reports_status=False, finds_users=False, caveat="", install="")
    return server._replace(
        commands=(entry.command,) if entry.command else server.commands,
        extensions=tuple(suffix if "." in suffix else f".{suffix}" for suffix in entry.extensions) or server.extensions,
        markers=entry.root_markers or server.markers,
        initialization=merged(server.initialization, entry.initialization),
        settings=merged(server.settings, entry.settings),
        env=entry.env,
        language=entry.language_id,
    )


def merged(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    both = {key for key in base.keys() & over.keys() if isinstance(base[key], dict) and isinstance(over[key], dict)}
    return {**base, **over, **{key: merged(base[key], over[key]) for key in both}}


def language(server: Server, path: str) -> str:
    """Return the language id that a server is told for a file."""
    return server.language or languages.lsp_id(path)
