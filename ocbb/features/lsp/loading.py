"""Makes a server load every file that may use a symbol. Otherwise it would answer from only some of them."""

import contextlib
import os
from collections.abc import Callable, Sequence

from ocbb.errors import OcbbError
from ocbb.features.lsp import protocol, tsserver
from ocbb.features.lsp.client import LspClient, OutdatedError
from ocbb.features.lsp.connection import Deadline, LspResponseError

MAX_OPENED = 1000


def wait_until_loaded(client: LspClient, deadline: Deadline) -> None:
    """Wait until the server has listed the project's files, and has no work under way."""
    server, state = client.server, client.state
    # pyright lists them again after a delay, and not always, so no message marks the end of that.
    if server.listed and client.files_moved:
        raise OutdatedError(f"Files were added or removed while {client.name} was listing them. Try again.")
    client.connection.wait(lambda: (state.listed is not None or not server.listed) and not state.working, deadline)


def leaves_files_out(client: LspClient) -> bool:
    """Return whether the project's config hides files from the server, as pyright's `include` can."""
    return client.state.listed is not None and client.state.listed < len(client.changes.sources)


def open_possible_users(client: LspClient, mentions: Callable[[], Sequence[str]], deadline: Deadline) -> None:
    """Open the files that mention the symbol's name and that the server would not otherwise read."""
    wait_until_loaded(client, deadline)
    if client.server.finds_users and not leaves_files_out(client):
        return
    own = list(filter(client.serves, mentions()))
    known: set[str] = set()
    opened = 0
    for path in own:
        if os.path.normcase(path) in known:
            continue
        if (opened := opened + 1) > MAX_OPENED:
            raise OcbbError(f"The name stands in over {MAX_OPENED:,} files that {client.name} would have to open.")
        with contextlib.suppress(OcbbError):
            client.open_file(path)
        # tsserver knows the projects of its open files, so one file of each is enough.
        if client.wraps_tsserver and client.is_open(path):
            known.update(tsserver.project_files(client, path, deadline))
    if not (client.wraps_tsserver or client.server.finds_users) and client.offers("documentSymbol"):
        # clangd, for one, reads an opened file in the background. An answer about the file shows that it has.
        for path in filter(client.is_open, own):
            with contextlib.suppress(LspResponseError):
                client.ask("textDocument/documentSymbol", protocol.about(path), object, deadline)
    wait_until_loaded(client, deadline)
