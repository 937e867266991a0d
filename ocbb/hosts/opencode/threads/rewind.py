"""Taking back a thread's last turns, and the changes that they made to files."""

import contextlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ocbb import dirs
from ocbb.errors import OcbbError, explain
from ocbb.hashline import locks
from ocbb.hosts.opencode.server.api import ServerApi
from ocbb.hosts.opencode.threads import history, patches
from ocbb.hosts.opencode.threads.provenance import ToolWrites
from ocbb.hosts.opencode.v2 import wire
from ocbb.install import files as user_files
from ocbb.workspace import Workspace


class Rewound(NamedTuple):
    """Paths are relative to the repository. `saved_in` holds a copy of each file that was overwritten or deleted.

    `deleted` names those of `restored` that were not there before the dropped turns, as far as the snapshots show.
    """

    turns: int
    restored: list[str]
    not_restored: list[str]
    saved_in: str | None = None
    deleted: Sequence[str] = ()


def saved_files() -> str:
    """Return the directory of the copies. They may be the only ones, so ocbb never deletes them."""
    return os.path.join(dirs.data(), "rewound")


def rewind(
    api: ServerApi,
    session: wire.Session,
    dropped: Sequence[history.Messages],
    *,
    files: bool,
    force: bool,
    dry_run: bool,
) -> Rewound:
    """Drop turns. Without `force`, only the files that their edit tools provably wrote are restored.

    With it, the server also restores from its snapshots whatever else changed while the turns ran.
    """
    messages = [message for turn in dropped for message in turn]
    if not files:
        if not dry_run:
            _revert(api, session.id, messages[0].id, files=False)
        return Rewound(len(dropped), [], [])
    if not history.tracked(messages):
        raise OcbbError(
            "Files cannot be restored: OpenCode keeps snapshots only in a git repository, with `snapshot` on. "
            "Pass --keep-files to rewind the conversation alone."
        )
    root = Workspace(api.call("GET", "/location", at=session.location.directory)["project"]["directory"])
    original_blobs: dict[str, str | None] = {}
    added = set()
    for turn in dropped:
        for patch in history.diff(api, session.id, turn) or ():
            if patch.status == "added" and patch.file not in original_blobs:
                added.add(patch.file)
            original_blobs.setdefault(patch.file, patches.old_blob(patch.patch))
    since = messages[0].time.created
    delegated = [step for child in api.descendants(session.id, since) for step in api.recent(child.id, since, None)]
    tools = ToolWrites(api, session, root, [*messages, *delegated])
    proven = tools.reversals(original_blobs)
    forced = {file for step in messages if force and step.snapshot for file in step.snapshot.files}
    writes = {file: write for file, write in proven.items() if file not in forced and write.before != write.after}
    left = (tools.written | original_blobs.keys()) - proven.keys() - forced
    if dry_run:
        # A file that came and went within a turn is in no diff, and stays away.
        gone = {file for file in forced if _is_absent(root, file) and (file in added or file not in original_blobs)}
        changed = {*writes, *forced} - gone
        return Rewound(len(dropped), sorted(changed), sorted(left), deleted=tuple(sorted(changed & added)))

    with locks.lock_files(os.path.join(root.root, file) for file in (*writes, *forced)):
        present = {file for file in (*writes, *forced) if not _is_absent(root, file)}
        saved_in = _save_copies(root, [*writes, *forced], session.id)
        try:
            user_files.commit(list(writes.values()))
            _restore_modes(writes, tools)
            reverted = _revert(api, session.id, messages[0].id, files=force)
        except OcbbError as error:
            if not saved_in:
                raise
            raise OcbbError(f"{error} Copies of the files as they were before the rewind are in {saved_in}.") from error
    # The server goes back to the first of the thread's own steps that changed a file. A subagent may have been earlier.
    partly = {patch.file for patch in reverted if _stops_short(patch, original_blobs.get(patch.file))}
    # The server does not list a file that it deleted if git ignores that file by now.
    deleted = {file for file in present if _is_absent(root, file)}
    restored = {*writes, *(patch.file for patch in reverted), *deleted} - partly
    return Rewound(len(dropped), sorted(restored), sorted(left | partly), saved_in, tuple(sorted(deleted)))


def _is_absent(root: Workspace, file: str) -> bool:
    return not os.path.lexists(os.path.join(root.root, file))


def _restore_modes(writes: Mapping[str, user_files.Write], tools: ToolWrites) -> None:
    """Give each file that a tool moved or deleted the permissions that it had. Snapshots know only of execution."""
    for file, write in writes.items():
        if write.after is not None and (mode := tools.lost_mode(file)) is not None:
            with contextlib.suppress(OSError):  # some file systems have no modes
                os.chmod(write.path, mode)


def _revert(api: ServerApi, thread: str, message: str, *, files: bool) -> list[wire.Patch]:
    body = {"messageID": message, "files": files}
    staged = api.data(dict[str, Any], "POST", f"/session/{thread}/revert/stage", body)
    api.call("POST", f"/session/{thread}/revert/commit")
    return wire.convert(staged.get("files") or [], list[wire.Patch])


def _stops_short(revert: wire.Patch, original: str | None) -> bool:
    """Tell whether the revert led to other content than the original. Git shortens ids by varying amounts."""
    reached = patches.new_blob(revert.patch)
    return bool(reached and original and not reached.startswith(original) and not original.startswith(reached))


def _save_copies(root: Workspace, files: Iterable[str], thread: str) -> str | None:
    """Copy whatever stands at these paths into a new private directory, and return it. None if nothing does."""
    present = {entry for file in files if (entry := _entry_in_the_way(root, file))}
    if not present:
        return None
    folder = None
    try:
        os.makedirs(saved_files(), mode=0o700, exist_ok=True)
        folder = tempfile.mkdtemp(prefix=f"{time.strftime('%Y%m%d-%H%M%S')}-{thread[-8:]}-", dir=saved_files())
        for entry in sorted(present):
            source, copy = os.path.join(root.root, entry), os.path.join(folder, entry)
            if os.path.lexists(copy):  # it came with its directory
                continue
            os.makedirs(os.path.dirname(copy), exist_ok=True)
            if os.path.isdir(source) and not os.path.islink(source):
                shutil.copytree(source, copy, symlinks=True)
            else:
                shutil.copy2(source, copy, follow_symlinks=False)
    except OSError as error:
        if folder:
            shutil.rmtree(folder, ignore_errors=True)
        raise OcbbError(
            f"Nothing was rewound, because the files could not be copied to {saved_files()}: {explain(error)} "
            "Make room there, or pass --keep-files."
        ) from error
    return folder


def _entry_in_the_way(root: Workspace, file: str) -> str | None:
    """Return what restoring a file would replace: the file, or a file or link where one of its directories belongs."""
    parts = file.split("/")
    for length in range(1, len(parts)):
        path = os.path.join(root.root, parent := "/".join(parts[:length]))
        if os.path.islink(path) or os.path.isfile(path):
            return parent
    return file if os.path.lexists(os.path.join(root.root, file)) else None
