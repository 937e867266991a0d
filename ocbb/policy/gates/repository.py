"""Asks git how one directory tree differs from a commit. Nothing here writes to the user's repository."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ocbb import dirs, git, process
from ocbb.errors import OcbbError

# What running a test leaves behind in a project that does not ignore it. Tracked files count wherever they are.
_CACHES = {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox", ".hypothesis", ".coverage"}
_CACHES |= {"node_modules", ".venv", ".gradle", ".eslintcache", ".DS_Store", ".git"}
_SUBMODULE = "160000"


class TreeStatus(NamedTuple):
    suspects: dict[str, str]  # files that may differ from the commit, each with its blob there ("" for none)
    nested: list[str]  # directories that are repositories of their own
    untracked: int


def enclosing(directory: str) -> str:
    """Return the project's root, or the directory itself if git ignores it or cannot read the repository."""
    top = git.top(directory)
    not_ignored = 1  # the exit code of check-ignore
    if top != directory and git.run(directory, ["check-ignore", "--quiet", "."]).code == not_ignored:
        return top
    return directory


class ComparedTree:
    """A directory tree and the commit that it is compared with.

    A directory outside git is read through an empty repository, so that all of its files are untracked.
    """

    def __init__(self, root: str, commit: str | None = None) -> None:
        self.root = root
        self._options: list[str] = []
        top = git.run(root, ["rev-parse", "--show-cdup"])
        if top.code or top.out.strip():
            self._options = [f"--git-dir={_empty()}", "--work-tree=."]
        head = (
            commit or git.run(root, [*self._options, "rev-parse", "--verify", "--quiet", "HEAD"]).out.decode().strip()
        )
        self.commit = head or self._run("hash-object", "-t", "tree", "--stdin").strip()

    def survey(self, names: Sequence[str] = ()) -> TreeStatus:
        """Find the files that may differ from the commit: in the whole tree, or only at and below `names`."""
        paths = [f":(literal){name}" for name in names]
        changed = self._run("diff-index", "-z", "--ignore-submodules", self.commit, "--", *paths)
        excluded = [f"--exclude={name}" for name in _CACHES]
        others = self._run("ls-files", "-z", "--others", "--exclude-standard", *excluded, "--", *paths).split("\0")[:-1]
        suspects = {name: "" for name in others if not name.endswith("/")}
        untracked = len(suspects)
        suspects.update((name, old) for name, old, _ in _differences(changed))
        return TreeStatus(suspects, [name[:-1] for name in others if name.endswith("/")], untracked)

    def committed(self, names: Sequence[str]) -> dict[str, str]:
        """Return the blobs of those names that are files in the commit. Unlike a survey, this reads no index."""
        listed = self._run("--literal-pathspecs", "ls-tree", "-z", self.commit, "--", *names) if names else ""
        entries = (entry.partition("\t") for entry in listed.split("\0")[:-1])
        return {name: about.split()[2] for about, _, name in entries if about.split()[1] == "blob"}

    def tracked(self) -> tuple[set[str], list[str]]:
        """Return the directories that hold tracked files, and the submodules that are checked out."""
        entries = self._run("ls-files", "-z", "--stage").split("\0")[:-1]
        holders = {entry.partition("\t")[2].rpartition("/")[0] for entry in entries}
        for holder in list(holders):
            while (holder := holder.rpartition("/")[0]) not in holders:
                holders.add(holder)
        links = [entry.partition("\t")[2] for entry in entries if entry.startswith(_SUBMODULE)]
        return holders, [name for name in links if os.path.exists(os.path.join(self.root, name, ".git"))]

    def directories(self, starts: Sequence[str], holders: set[str]) -> Iterator[str]:
        """Yield those of `starts` and the directories below them in which a file could count."""
        level = list(starts)
        while level:
            doubtful = [
                path for path in level if path and path not in holders and os.path.basename(path) not in _CACHES
            ]
            kept = [*(path for path in level if not path or path in holders), *self._unignored(doubtful)]
            level = []
            for directory in kept:
                with contextlib.suppress(OSError), os.scandir(os.path.join(self.root, directory)) as listing:
                    inner = [
                        entry.name for entry in listing if entry.is_dir(follow_symlinks=False) or entry.name == ".git"
                    ]
                    yield directory
                    if not directory or ".git" not in inner or directory in holders:
                        level += (f"{directory}/{name}".lstrip("/") for name in inner)

    def identify(self, names: Sequence[str]) -> list[str]:
        """Return the blob that each regular file would be if it were added, line endings converted and all."""
        return [blob for batch in process.batches(names) for blob in self._run("hash-object", "--", *batch).split()]

    def since(self, commit: str) -> Iterator[tuple[str, str, str]]:
        """Yield each file that differs between an earlier commit and this one, with its old and new blob."""
        return _differences(self._run("diff-tree", "-z", "-r", commit, self.commit))

    def brought_in(self, commit: str, moment: int) -> dict[str, str]:
        """Return the blobs that a pull, merge or checkout since `commit` took from commits made before `moment`."""
        arguments = ["rev-list", "-1", f"--min-age={moment - 1}", self.commit, f"^{commit}", "--"]
        found = git.run(self.root, arguments).out.decode().strip() if commit != self.commit else ""
        return {name: new for name, _, new in ComparedTree(self.root, found).since(commit)} if found else {}

    def blob(self, blob: str, name: str) -> bytes:
        """Return a blob's bytes as they would be checked out under that name."""
        return os.fsencode(self._run("cat-file", "--filters", f"--path={name}", blob))

    def mentioning(self, words: Sequence[str], patterns: Sequence[str]) -> list[str]:
        """Return the files that match one of the patterns, are not ignored, and have one of the words in them."""
        if not words:
            return []
        options = ["-l", "-z", "-I", "--untracked", "--no-color", "--no-recurse-submodules", "--word-regexp", "-F"]
        caches = [f":(exclude,glob)**/{name}/**" for name in _CACHES]
        arguments = [*options, *(f"-e{word}" for word in words), "--", *patterns, *caches]
        return os.fsdecode(git.run(self.root, [*self._options, "grep", *arguments]).out).split("\0")[:-1]

    def _unignored(self, directories: Sequence[str]) -> list[str]:
        ignored: set[str] = set()
        for batch in process.batches([f"./{path}" for path in directories]):
            done = git.run(self.root, [*self._options, "check-ignore", "--no-index", "--", *batch])
            ignored.update(os.fsdecode(done.out).split("\n"))
        return [path for path in directories if f"./{path}" not in ignored]

    def _run(self, *arguments: str) -> str:
        done = git.run(self.root, [*self._options, *arguments])
        if done.code:
            raise OcbbError(f"git failed in {self.root}: {done.err.strip()}")
        return os.fsdecode(done.out)


def _differences(raw: str) -> Iterator[tuple[str, str, str]]:
    fields = raw.split("\0")
    for about, name in zip(fields[:-1:2], fields[1::2], strict=True):
        old_mode, new_mode, old, new, _ = about[1:].split()
        if _SUBMODULE not in (old_mode, new_mode):
            yield name, old if old.strip("0") else "", new if new.strip("0") else ""


def _empty() -> str:
    path = dirs.private("gates/empty.git")
    if not os.path.exists(os.path.join(path, "HEAD")):
        git.run(path, ["init", "--quiet", "--bare", "--template="])
    return path
