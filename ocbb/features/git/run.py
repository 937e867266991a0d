"""The `git` tool. A caller chooses an action and names things; every option is ours."""

import itertools
import os
import re
from collections.abc import Callable

from ocbb import git, invocation, process
from ocbb.core import trust
from ocbb.core.context import Context, Result
from ocbb.errors import OcbbError, plural
from ocbb.features.git import GitArguments, patches
from ocbb.tools import paging
from ocbb.workspace import contains

# Whatever the repository's config says, the index is not rewritten and no diff helper runs.
_SETTINGS = ("--no-pager", "--literal-pathspecs", "-c", "diff.autoRefreshIndex=false", "-c", "log.showSignature=false")
_DIFF = ("--no-ext-diff", "--no-textconv", "--no-color", "--no-relative", "--submodule=short", "--find-renames")
_PREFIXES = ("--src-prefix=a/", "--dst-prefix=b/")
_COMMITS = 50
_LONGEST_LINE = 2000
_PULL_REQUEST = "#{{.number}} {{.title}} ({{.state}})\n{{.baseRefName}} <- {{.headRefName}}\n\n{{.body}}\n\n"


def run(arguments: GitArguments, context: Context) -> Result:
    repository = _Repository(arguments, context)
    lines = repository.output().decode(errors="replace").removesuffix("\n").split("\n")
    if lines == [""]:
        repository.check_paths()
        empty = "No commits match." if arguments.action == "log" else "No changes."
        hint = " Untracked files show only in status." if arguments.action == "diff" and not arguments.revision else ""
        return Result("[empty file]" if arguments.action in ("show", "blame") else empty + hint, {}, found=False)
    limit = _limit(arguments, context)
    if arguments.action == "log" and not arguments.head_limit:
        limit = paging.size(context, _COMMITS, len(lines) - arguments.offset)
    wanted = itertools.islice(lines, arguments.offset, arguments.offset + limit)
    rows = paging.fit(line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]} [line cut]" for line in wanted)
    complete = arguments.action != "log" or len(lines) <= arguments.offset + limit
    result = paging.page(rows, {}, arguments.offset, len(rows), len(lines), plural(len(lines), "line"), complete)
    return result._replace(data={"lines": rows, "next_offset": result.data["next_offset"]})


def _limit(arguments: GitArguments, context: Context) -> int:
    commits = paging.longest(context, _COMMITS)
    return min(arguments.head_limit or (commits if arguments.action == "log" else 1 << 30), paging.MAX_ROWS)


class _Repository:
    """Runs the git commands for one call, within the caller's read rules."""

    def __init__(self, arguments: GitArguments, context: Context) -> None:
        self._trusted = trust.for_call(context)
        self._arguments = arguments
        self._context = context
        self._root = context.workspace.root
        self._root = os.path.realpath(os.fsdecode(self._git("rev-parse", "--show-toplevel")).removesuffix("\n"))
        self._paths = list(map(self._inside, filter(None, arguments.paths)))
        if not self._paths and not contains(context.workspace.root, self._root) and not self._may_reach_root():
            self._paths = [context.workspace.root]

    def output(self) -> bytes:
        arguments, revision = self._arguments, self._arguments.revision.strip()
        shape = "--stat=200" if arguments.stat else "--patch"
        match arguments.action:
            case "status":
                return self._git("status", "--porcelain", "--branch", "--untracked-files=all", "--", *self._paths)
            case "diff":
                options = [
                    *_DIFF,
                    *_PREFIXES,
                    shape,
                    *(["--cached"] if arguments.staged else []),
                    *self._commits(revision),
                ]
                return self._censored(self._git("diff", *options, "--", *self._paths))
            case "log":
                count = arguments.offset + _limit(arguments, self._context) + 1
                options = [*_DIFF, "--format=%h %as %an: %s", f"--max-count={count}"]
                if arguments.stat:
                    options.append("--stat=200")
                if arguments.search:
                    options.append(f"-S{arguments.search}")
                paths = self._searchable_paths(revision) if arguments.search else self._paths
                return b"" if paths is None else self._git("log", *options, *self._commits(revision), "--", *paths)
            case "show" if re.match(r"[^:{]*(\{.*\})?[^:{]*:(?!/)", revision):
                return self._file(*revision.rsplit(":", 1))
            case "show":
                options = [*_DIFF, *_PREFIXES, shape, "--format=medium", "--diff-merges=first-parent"]
                return self._censored(
                    self._git("show", *options, *self._commits(revision or "HEAD"), "--", *self._paths)
                )
            case "blame":
                if len(arguments.paths) != 1:
                    raise OcbbError("blame takes one file, in paths.")
                self._context.access.read(self._paths)
                return self._git("blame", "--no-textconv", "--date=short", *self._commits(revision), "--", *self._paths)
            case "pr":
                return self._pull_request(revision)

    def check_paths(self) -> None:
        """Raise for a path that never existed, so that a typo does not look like an unchanged file."""
        for path in self._paths:
            if not os.path.lexists(path) and not self._git("log", "--all", "--max-count=1", "--format=%h", "--", path):
                raise OcbbError(f"There is no file {self._context.workspace.label(path)}, here or in the history.")

    def _git(self, *arguments: str) -> bytes:
        if not self._trusted and arguments[0] in ("status", "diff"):
            # To look into a submodule's files, git would run itself there, with that repository's config.
            arguments = (arguments[0], "--ignore-submodules=dirty", *arguments[1:])
        done = git.run(self._root, [*_SETTINGS, *arguments], cancel=self._context.cancel, trusted=self._trusted)
        if done.code:
            raise OcbbError(f"git {arguments[0]} failed: {done.complaint}")
        return done.out

    def _commits(self, revision: str) -> list[str]:
        """Resolve a revision or a range to commit hashes, so git never takes it for an option or a protected blob."""
        parts = re.split(r"(\.\.\.?)", revision, maxsplit=1) if revision else []
        hashes = [part if index == 1 else self._commit(part or "HEAD") for index, part in enumerate(parts)]
        return ["".join(hashes)] if hashes else []

    def _commit(self, name: str) -> str:
        try:
            return self._git("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}").decode().strip()
        except OcbbError as error:
            self._context.cancel.check()
            raise OcbbError(f"{name!r} names no commit here. Files go in paths; options are not taken.") from error

    def _inside(self, path: str) -> str:
        entry = self._context.workspace.entry(path)
        if not contains(self._root, entry):
            raise OcbbError(f"{self._context.workspace.label(entry)} is outside the repository.")
        self._context.access.reach(entry, write=False)
        return entry

    def _may_reach_root(self) -> bool:
        """Return whether the caller may read the whole repository, and not only its own subdirectory."""
        try:
            self._context.access.reach(self._root, write=False)
        except OcbbError:
            return False
        return True

    def _file(self, revision: str, name: str) -> bytes:
        path = self._inside(name if name.startswith(("./", "../")) else os.path.join(self._root, name))
        self._context.access.read([path])
        relative = os.path.relpath(path, self._root).replace(os.sep, "/")
        content = self._git("cat-file", "blob", f"{self._commit(revision) if revision else ''}:{relative}")
        if b"\0" in content[:8000]:
            raise OcbbError(f"{name} is a binary file.")
        return content

    def _searchable_paths(self, revision: str) -> list[str] | None:
        """Return the paths to give `log -S`, or None if only protected files match, whose text a match would reveal."""
        options = ["--no-textconv", "--no-relative", "--format=", "--name-only", "-z", f"-S{self._arguments.search}"]
        listed = self._git("log", *options, *self._commits(revision), "--", *self._paths)
        names = {os.fsdecode(name) for name in listed.split(b"\0") if name}
        withholds = self._withholding()
        visible = sorted(name for name in names if not withholds(name))
        return self._paths if len(visible) == len(names) else visible or None

    def _censored(self, patch: bytes) -> bytes:
        return patch if self._arguments.stat else patches.censor(patch, self._withholding())

    def _withholding(self) -> Callable[[str], bool]:
        """Return the test for names, from the repository's root, of files whose text the caller may not learn."""
        access, workspace = self._context.access, self._context.workspace
        named = [path for path in self._paths if os.path.isfile(path)]
        access.read(named)
        hides: Callable[[str], bool] = access.search()

        def withholds(name: str) -> bool:
            path = os.path.normpath(os.path.join(self._root, name))
            return path not in named and hides(workspace.name(path))

        return withholds

    def _pull_request(self, number: str) -> bytes:
        if not re.fullmatch(r"#?\d+|https://github\.com/[\w.-]+/[\w.-]+/pull/\d+", number):
            raise OcbbError("pr takes a pull request's number, or its address on github.com, as revision.")
        if self._arguments.paths:
            raise OcbbError("pr shows the whole pull request, and takes no paths.")
        number, fields = number.removeprefix("#"), "number,title,state,baseRefName,headRefName,body"
        about = self._gh("view", number, "--json", fields, "--template", _PULL_REQUEST)
        return about + self._censored(
            self._gh("diff", number, "--color=never", *(["--name-only"] if self._arguments.stat else []))
        )

    def _gh(self, *arguments: str) -> bytes:
        program = git.outside_program(self._root, "gh")
        if not program:
            raise OcbbError("A pull request needs GitHub's `gh`, which is not installed. Name its branch instead.")
        environment = dict(invocation.environ()) | {
            "GH_PROMPT_DISABLED": "1",
            "GH_NO_UPDATE_NOTIFIER": "1",
            "GH_FORCE_TTY": "",
        }
        command = [program, "pr", *arguments]
        done = process.run(command, seconds=60, cwd=self._root, env=environment, cancel=self._context.cancel)
        if done.code:
            raise OcbbError(f"gh pr {arguments[0]} failed: {done.complaint}")
        return done.out
