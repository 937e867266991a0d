"""The `memory_search` tool."""

import functools
import os
from typing import Any

from ocbb.core.context import Context, Result
from ocbb.errors import OcbbError
from ocbb.features import session_history
from ocbb.features.memory import MemorySearchArguments, notes, ranking, store, words
from ocbb.features.memory.entries import KINDS, MemoryEntry
from ocbb.features.memory.transcripts import TranscriptBacklog
from ocbb.tools import paging, searching

_HITS = 8


def run(arguments: MemorySearchArguments, context: Context) -> Result:
    kinds = [kind for kind in KINDS if arguments.scope in ("all", kind.scope) and arguments.type in ("all", kind.type)]
    if not kinds:
        types = ", ".join(kind.type for kind in KINDS if kind.scope == arguments.scope)
        raise OcbbError(f"The scope {arguments.scope} has no type {arguments.type}. Its types are: {types}.")
    words.asked(arguments.query)  # a bad query is refused before any indexing
    withholds = functools.cache(context.access.search)

    def allowed(entry: MemoryEntry) -> bool:
        """Return whether an entry may be shown.

        The user's global notes always may; other files follow the read rules.
        """
        return not entry.path or entry.kind.scope == "global" or not withholds()(context.workspace.name(entry.path))

    with store.opened(context.workspace.root) as memory:
        warnings = searching.skipped(notes.refresh(memory))
        if context.host and kinds[0].scope == "sessions":
            warnings += context.project.part(TranscriptBacklog).catch_up(memory, context)
        found = ranking.search(memory, arguments.query, kinds, arguments.limit or _HITS, allowed)
    hits = [_describe(hit, context) for hit in found.hits]
    blocks = paging.fit(f"{_heading(hit)}\n{hit['text']}\n" for hit in hits)
    if len(blocks) < len(hits):
        warnings.append(f"only the best {len(blocks)} passages fit")
    if found.newest_only:
        warnings.append("these words are so common that only their newest matches were ranked; add a rarer word")
    text = "\n".join(blocks).rstrip() or "Nothing in memory matches."
    return Result(text, {"hits": hits[: len(blocks)]}, bool(hits), warnings)


def _describe(hit: ranking.MemoryHit, context: Context) -> dict[str, Any]:
    entry = hit.entry
    about = entry.kind._asdict() | {
        "time": session_history.when(entry.time),
        "score": round(hit.score, 3),
        "text": entry.text,
    }
    if hit.part:
        return about | {"session": hit.source, "message": session_history.short(hit.part), "by": entry.label}
    return about | {"path": context.workspace.label(os.path.normpath(hit.source)), "line": entry.line}


def _heading(hit: dict[str, Any]) -> str:
    if "path" in hit:
        return f"[{hit['path']}:{hit['line']}, {hit['scope']} {hit['type']}]"
    return f"[{hit['session']} message {hit['message']}, {hit['by']}, {hit['time']}]"
