"""Putting a prompt and its files in a thread's inbox."""

import contextlib
import os
import pathlib
from collections.abc import Iterator, Sequence

from ocbb import invocation
from ocbb.errors import OcbbError
from ocbb.hosts.opencode.server.api import ServerApi
from ocbb.hosts.opencode.server.catalog import Catalog
from ocbb.hosts.opencode.threads import images
from ocbb.hosts.opencode.v2 import wire
from ocbb.workspace import printable

Files = Sequence[str | os.PathLike[str]]

FILE_LIMIT = 20 << 20  # the server's
TEXT_LIMIT = 8 << 20
_MEDIA = {"application/pdf": "pdf"} | {f"image/{kind}": "image" for kind in ("png", "jpeg", "gif", "webp")}


class CheckedPrompt:
    """A prompt with its files and skills, checked before any server starts. Relative paths start at `directory`."""

    def __init__(self, text: str, files: Files, directory: str, skills: Sequence[str] = ()) -> None:
        if not text.strip():
            raise OcbbError("The prompt is empty. Say what the agent should do.")
        if len(text.encode(errors="replace")) > TEXT_LIMIT:
            raise OcbbError(f"The prompt is over the limit of {TEXT_LIMIT >> 20} MiB. Name a file to read instead.")
        if isinstance(files, str):
            raise OcbbError("`files` takes a list of paths, not one string.")
        if isinstance(skills, str):
            raise OcbbError("`skills` takes a list of names, not one string.")
        self.text, self._skills = text, skills
        self._files = [
            images.fetch(str(file), FILE_LIMIT) if images.is_address(file) else _checked_path(file, directory)
            for file in files
        ]

    def enqueue(
        self, api: ServerApi, thread: str, delivery: str, catalog: Catalog, model: wire.CatalogModel | None
    ) -> wire.Input:
        """Put the prompt in the thread's inbox, without starting a turn.

        The server accepts any file, and later leaves out those that it cannot send, so they are refused here.
        """
        files = [
            {"uri": file.uri if isinstance(file, images.Fetched) else file.as_uri(), "name": file.name}
            for file in self._files
        ]
        skills = [{"id": skill} for skill in dict.fromkeys(catalog.skill(name).id for name in self._skills)]
        body = {"text": self.text, "files": files, "skills": skills, "delivery": delivery, "resume": False}
        item = api.data(wire.Input, "POST", f"/session/{thread}/prompt", body)
        for file, source in zip(item.payload.files, self._files, strict=False):
            if problem := _unsendable(file, source, model):
                api.call("DELETE", f"/session/{thread}/inbox/{item.id}")
                raise OcbbError(f"{printable(file.name)} cannot be attached: {problem}")
        return item


def _checked_path(file: str | os.PathLike[str], directory: str) -> pathlib.Path:
    path = pathlib.Path(invocation.abspath(os.path.join(directory, file)))
    if not path.is_file() and not path.is_dir():
        raise OcbbError(f"{printable(str(path))} cannot be attached: there is no such file.")
    if path.stat().st_size > FILE_LIMIT:
        raise OcbbError(f"{printable(str(path))} is over the limit of {FILE_LIMIT >> 20} MiB for a file.")
    return path


@contextlib.contextmanager
def withdrawn_on_failure(api: ServerApi, thread: str, item: wire.Input) -> Iterator[None]:
    """Take a prompt back if the block fails. Left in the inbox, it would run with the thread's next turn."""
    try:
        yield
    except BaseException:
        with contextlib.suppress(OcbbError, RuntimeError):  # the client may have been closed for another server
            api.call("DELETE", f"/session/{thread}/inbox/{item.id}", seconds=5)
        raise


def _unsendable(
    file: wire.Attachment, source: pathlib.Path | images.Fetched, model: wire.CatalogModel | None
) -> str | None:
    """Return why the model could not be given this file, or None if it can."""
    if isinstance(source, images.Fetched):
        if file.mime not in _MEDIA:  # often a page that asks for a login
            return "its address gives no PNG, JPEG, GIF or WebP image, and no PDF. Download it, and attach the file."
    elif source.is_dir():
        return None
    elif file.mime.startswith("text/"):
        try:
            source.read_bytes().decode()
        except UnicodeDecodeError:
            return "its text is not UTF-8, and would arrive garbled. Save it as UTF-8."
        return None
    if file.mime not in _MEDIA:
        return "it is not UTF-8 text, a PNG, JPEG, GIF or WebP image, or a PDF. Convert it to one of those."
    if model and _MEDIA[file.mime] not in model.capabilities.input:
        return f"{model.name} takes no {_MEDIA[file.mime]} input. Choose another model."
    return None
