"""The one error family. Every message names the cause and, where there is one, the fix."""


class OcbbError(Exception):
    """An expected failure, which each entry point shows without a traceback."""


class CancelledError(OcbbError):
    """The caller gave up on the call."""


def explain(error: OcbbError | OSError) -> str:
    """Return the message for an expected failure."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


def plural(count: int, noun: str) -> str:
    """Write a count with its noun: `1 file`, `2 files`, `2 matches`."""
    if count == 1:
        return f"1 {noun}"
    return f"{count} {noun}es" if noun.endswith("ch") else f"{count} {noun}s"
