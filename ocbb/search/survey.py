"""What a tree holds: the files that a search covers, and the entries that it passes over.

A full scan and the index both start from a survey, so they cannot disagree on the choice of files.
"""

import bisect
import contextlib
import functools
import os
import stat
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ocbb import git, invocation, secret_files
from ocbb.errors import CancelledError, OcbbError
from ocbb.search.content import may_be_text
from ocbb.search.ripgrep import Ripgrep, Walk, in_repository
from ocbb.workspace import Workspace

if TYPE_CHECKING:
    from ocbb.search.inspection import Inspection

RULE_FILES = (".gitignore", ".ignore", ".rgignore")
_RULE_SOURCES = frozenset([*RULE_FILES, ".git"])
_KEPT_INSPECTIONS = 6


class Link(NamedTuple):
    """A symbolic link, which a search does not follow."""

    name: str
    target: str  # named like any file: absolute if it is outside the workspace
    is_directory: bool


class Layout(NamedTuple):
    """The entries of a tree other than the files that are searched."""

    directories: set[str]  # all that a search enters, empty ones too
    ignored: dict[str, bool]  # the entries that ignore rules leave out, and whether each is a directory
    links: list[Link]  # those that lead to a file or a directory
    dangling: list[str]  # the names of the other links
    rule_sources: list[str]  # the paths of ignore files and of `.git` entries


class Survey:
    """The files below some roots at one moment, and what was left out.

    Its lists never change, so a query can keep using it while the index moves on.
    """

    def __init__(self, ripgrep: Ripgrep, roots: Sequence[str], *, no_ignore: bool = False, sizes: bool = True) -> None:
        """Without `sizes`, the walk needs no stat for each file, and `large` is empty."""
        self.root = ripgrep.root
        self._roots = roots
        self._prefixes = tuple(map(_prefix, roots))
        walk = ripgrep.walk(roots, no_ignore=no_ignore, sizes=sizes)
        self.large = walk.large
        self._ignored = set(walk.ignored)
        self._repositories: dict[str, str | None] = {}
        self.reopened: set[str] = set()  # ignored directories that hold committed files
        files = [*walk.files, *walk.large, *self._committed(ripgrep, walk)]
        self.files = sorted(set(files) if len(roots) > 1 else files)  # roots may overlap
        self._withheld: tuple[Callable[[str], bool], frozenset[str]] | None = None
        # The kind and the case-folded text of the small ignored files that searches have looked into.
        self.ignored_contents: dict[str, tuple[int, str]] = {}
        self.inspections: deque[Inspection] = deque(maxlen=_KEPT_INSPECTIONS)

    def forget_contents(self, name: str | None = None) -> None:
        """Drop what is known of one ignored file, or of all. A query under way keeps what it has."""
        kept = dict(self.ignored_contents) if name else {}
        kept.pop(name or "", None)
        self.ignored_contents = kept
        self.inspections = deque(maxlen=_KEPT_INSPECTIONS)  # last, so that no new one is made from the old contents

    def withheld(self, test: Callable[[str], bool]) -> frozenset[str]:
        """The files that a test withholds, ignored ones too. The last answer is kept, since the test seldom changes."""
        known = self._withheld
        if known is None or known[0] != test:
            ignored = [name for name, is_directory in self.ignored.items() if not is_directory]
            known = self._withheld = test, frozenset(_passing(test, [*self.files, *ignored]))
        return known[1]

    @functools.cached_property
    def ignored_text(self) -> dict[str, bool]:
        """The ignored entries that may hold text. A built tree has thousands of the others."""
        return {name: is_directory for name, is_directory in self.ignored.items() if may_be_text(name)}

    def has(self, name: str) -> bool:
        """Return whether a name is among the files."""
        place = bisect.bisect_left(self.files, name)
        return self.files[place : place + 1] == [name]

    def below(self, directory: str) -> list[str]:
        """Return the files below a directory."""
        prefix = _prefix(directory)
        if not prefix:
            return self.files
        return self.files[bisect.bisect_left(self.files, prefix) : bisect.bisect_left(self.files, f"{prefix[:-1]}0")]

    @functools.cached_property
    def ignored(self) -> dict[str, bool]:
        """The entries that ignore rules leave out, and whether each is a directory."""
        found = {}
        for name in sorted(self._ignored.difference(self._roots)):
            if not self.has(name) and os.path.basename(name) != ".git" and name.startswith(self._prefixes):
                with contextlib.suppress(OSError):
                    found[name] = stat.S_ISDIR(os.lstat(os.path.join(self.root, name)).st_mode)
        return found

    @functools.cached_property
    def layout(self) -> Layout:
        """The directories and links. They take a walk in Python, as ripgrep is silent on links to directories."""
        layout, links = Layout(set(), self.ignored, [], [], []), []
        pending = list(self._roots)
        while pending:
            directory = pending.pop()
            if directory in layout.directories:
                continue
            layout.directories.add(directory)
            prefix = _prefix(directory)
            for entry in entries(self.root, directory):
                if entry.name in _RULE_SOURCES:
                    layout.rule_sources.append(entry.path)
                if entry.is_file(follow_symlinks=False) or entry.name == ".git" or prefix + entry.name in self.ignored:
                    continue
                if entry.is_dir(follow_symlinks=False):
                    pending.append(prefix + entry.name)
                elif entry.is_symlink():
                    links.append(prefix + entry.name)
        for name in sorted(links):
            if link := self.resolve(name):
                layout.links.append(link)
            else:
                layout.dangling.append(name)
        return layout

    def resolve(self, name: str) -> Link | None:
        """Return where a link leads now, or None if that is neither a file nor a directory."""
        path = os.path.join(self.root, name)
        is_directory = os.path.isdir(path)
        if not is_directory and not os.path.isfile(path):
            return None
        return Link(name, self._workspace.name(os.path.realpath(path)), is_directory)

    @functools.cached_property
    def _workspace(self) -> Workspace:
        return Workspace(self.root)

    @functools.cached_property
    def outward_links(self) -> list[Link]:
        """The links whose targets are not among the surveyed files and directories."""
        layout = self.layout
        return [link for link in layout.links if not (self.has(link.target) or link.target in layout.directories)]

    @functools.cached_property
    def link_targets(self) -> set[str]:
        return {link.target for link in self.layout.links}

    @contextlib.contextmanager
    def walking_meanwhile(self) -> Iterator[None]:
        """Find the layout on a thread during the block, which mostly waits for ripgrep."""
        thread = invocation.Thread(target=lambda: self.layout, daemon=True)
        thread.start()
        yield
        thread.join()

    def abridged(self, names: list[str]) -> list[str]:
        """Return a sorted list of surveyed files with a directory in place of its files, wherever it holds no others.

        ripgrep's threads walk a directory faster than it takes in the same files by name.
        """
        if len(self._roots) != 1 or self._roots[0].endswith("/"):  # the latter is the top of a file system
            return names
        left_out = set(self.files).difference(names) if names != self.files else set()
        mixed: set[str] = set()
        for directory in {name.rpartition("/")[0] for name in (*left_out, *self.ignored)}:
            while directory not in mixed:
                mixed.add(directory)
                directory = directory.rpartition("/")[0]
        paths, place = [], 0
        while place < len(names):
            path = names[place]
            while path != self._roots[0] and (parent := path.rpartition("/")[0]) not in mixed:
                path = parent
            paths.append(path)
            if path == names[place]:
                place += 1
            else:
                place = bisect.bisect_left(names, f"{path}0") if path else len(names)
        return paths

    def _committed(self, ripgrep: Ripgrep, walk: Walk) -> list[str]:
        """The files that git tracks although its ignore rules match them. Those rules are for untracked files."""
        tracked_in = functools.cache(lambda repository: _tracked(ripgrep, repository))
        found = []
        pending = [(name, self._repository(os.path.dirname(name))) for name in walk.ignored_by_git]
        while pending:
            name, repository = pending.pop()
            if repository is None:
                continue
            tracked, path = tracked_in(repository), os.path.join(self.root, name)
            place = bisect.bisect_left(tracked, name)
            if tracked[place : place + 1] == [name] and not os.path.isdir(path):
                self._ignored.discard(name)
                if os.path.isfile(path) and not os.path.islink(path):
                    found.append(name)
            elif _any_below(tracked, name) and os.path.isdir(path) and not os.path.islink(path):
                children = [f"{name}/{entry.name}" for entry in entries(self.root, name)]
                self.reopened.add(name)
                self._ignored.discard(name)
                self._ignored.update(children)
                pending += [(child, repository) for child in children]
        return found

    def _repository(self, directory: str) -> str | None:
        """The directory to ask git in about the entries of `directory`, or None if it is in no repository."""
        if directory not in self._repositories:
            parent = os.path.dirname(directory)
            if os.path.exists(os.path.join(self.root, directory, ".git")):
                self._repositories[directory] = directory
            elif not directory:
                self._repositories[directory] = "" if in_repository(self.root) else None
            else:
                self._repositories[directory] = self._repository(parent) if parent != directory else None
        return self._repositories[directory]


def entries(root: str, directory: str) -> Iterable[os.DirEntry[str]]:
    """A directory's entries; none if it cannot be read, which ripgrep reports."""
    with contextlib.suppress(OSError), os.scandir(os.path.join(root, directory)) as found:
        yield from found


def _prefix(directory: str) -> str:
    return directory.rstrip("/") + "/" if directory else ""


def _passing(test: Callable[[str], bool], names: list[str]) -> list[str]:
    """Return the names that pass a test. The usual test has a form for many names, which is ten times as fast."""
    return secret_files.secrets_among(names) if test is secret_files.is_secret else list(filter(test, names))


def _tracked(ripgrep: Ripgrep, repository: str) -> list[str]:
    """Return the sorted names of the files that a repository tracks."""
    try:
        done = git.run(os.path.join(ripgrep.root, repository), ["ls-files", "-z"], cancel=ripgrep.cancel)
    except CancelledError:
        raise
    except OcbbError:
        return []  # without git the files stay ignored, and the reply names them as such
    prefix = f"{repository}/" if repository else ""
    return sorted(prefix + name for name in os.fsdecode(done.out).split("\0")[:-1])


def _any_below(names: list[str], directory: str) -> bool:
    """Return whether a sorted list has a name below a directory. "0" is the character after "/"."""
    return bisect.bisect_left(names, f"{directory}/") < bisect.bisect_left(names, f"{directory}0")
