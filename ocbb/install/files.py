"""Reading and replacing whole files of the user's, through the one writer."""

import io
import os
import stat
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ocbb import invocation
from ocbb.errors import OcbbError
from ocbb.hashline import diff, locks, writer
from ocbb.hashline.align import Hunk
from ocbb.hashline.document import Document
from ocbb.hashline.splice import Revision, compare

MAX_BYTES = 8 << 20


class Write(NamedTuple):
    """One file's bytes before and after a change, where None stands for no file.

    `mode` is "private" or "executable", for a file that needs it.
    """

    path: str
    before: bytes | None
    after: bytes | None
    mode: str = ""

    @property
    def action(self) -> str:
        return "create" if self.before is None else "delete" if self.after is None else "change"

    def diff(self) -> str:
        """Return the change as a unified diff. Secrets are not masked."""
        old, new = self.before or b"", self.after or b""
        names = ["/dev/null" if data is None else self.path for data in (self.before, self.after)]
        if b"\0" in old + new:
            return f"Binary files {names[0]} and {names[1]} differ"
        revision = compare(*(Document(data, self.path, io.BytesIO(data).readlines()) for data in (old, new)))
        return "\n".join([f"--- {names[0]}", f"+++ {names[1]}", *diff.unified(revision)])


def read(path: str) -> bytes | None:
    """Return a file's bytes, or None if there is no such file."""
    try:
        info = os.stat(path)
    except FileNotFoundError as error:
        if os.path.islink(path):
            raise OcbbError(f"{path} links to {os.readlink(path)}, which is missing. Restore that first.") from error
        return None
    if not stat.S_ISREG(info.st_mode):
        raise OcbbError(f"{path} is not a regular file. Move it away.")
    if info.st_size > MAX_BYTES:
        raise OcbbError(f"{path} is over the limit of {MAX_BYTES >> 20} MiB.")
    with open(path, "rb") as file:
        return file.read()


def decode(data: bytes | None, path: str) -> str:
    """Decode UTF-8, keeping any BOM and the line endings, so that encoding the text gives the same bytes."""
    if data and b"\0" in data:
        raise OcbbError(f"{path} is not UTF-8 text: it holds NUL bytes, as UTF-16 does. Save it as UTF-8.")
    try:
        return (data or b"").decode()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise OcbbError(f"{path}, line {line}: not UTF-8 text. Save the file as UTF-8.") from error


def encode(text: str) -> bytes:
    """Encode a text as UTF-8, and refuse one that `decode` could not read back."""
    if "\0" in text:
        raise OcbbError("The text to be written holds a NUL character.")
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise OcbbError("The text to be written is not UTF-8. Set the terminal to UTF-8.") from error


def update(path: str, change: Callable[[str], str], *, private: bool = False, dry_run: bool = False) -> Write:
    """Replace a file's text with `change(text)`, under the file's lock. A missing file has the text ""."""
    with locks.lock_files([os.path.realpath(path)]):
        before = read(path)
        write = Write(path, before, encode(change(decode(before, path))), "private" if private else "")
        if not dry_run and write.after != before:
            commit([write])
        return write


def check(writes: Sequence[Write]) -> None:
    """Refuse what can be seen to fail, so that a dry run refuses it too."""
    for write in writes:
        if len(write.after or b"") > MAX_BYTES:
            raise OcbbError(f"{write.path} would be over the limit of {MAX_BYTES >> 20} MiB.")
        if write.before not in (None, write.after) and os.path.exists(write.path):
            writer.check_writable(write.path, write.path)


def commit(writes: Sequence[Write]) -> None:
    """Apply all the writes or none. Links are written through, and a file that is no longer as planned is refused."""
    check(writes)
    writer.commit([_change(write) for write in writes if write.before != write.after])
    for write in writes:
        if write.mode == "executable" and write.after is not None:
            mode = stat.S_IMODE(os.stat(write.path).st_mode)
            os.chmod(write.path, mode | (mode & 0o444) >> 2)  # whoever may read it may run it


def _change(write: Write) -> writer.Change:
    """Convert a write for the edit tools' writer. A new private file is created empty here."""
    parent, name = os.path.split(invocation.abspath(write.path))
    path, entry, before = os.path.realpath(write.path), os.path.join(os.path.realpath(parent), name), write.before
    if before is None and write.mode == "private":
        # The writer keeps a file's mode, so the content is never readable by others, even for a moment.
        os.makedirs(parent, exist_ok=True)
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        before = b""
    # Each side is one line: the writer needs only the bytes, and they may not be text.
    old, new = (Document(data or b"", path, [data or b""]) for data in (before, write.after))
    revision = Revision(old, new, [Hunk(0, 1, 0, 1)])
    return writer.Change(path, entry, revision, create=before is None, delete=write.after is None)
