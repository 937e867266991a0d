"""The rotating private log. It holds what happened, never arguments or file contents."""

import contextlib
import functools
import os
import traceback
from typing import TYPE_CHECKING

from ocbb import dirs

if TYPE_CHECKING:
    from loguru import Logger

_introductions: list[str] = []


def path() -> str:
    return os.path.join(dirs.logs(), "ocbb.log")


@functools.cache
def logger() -> "Logger":
    """Return the logger. It is set up on first use, because importing loguru costs more than a whole search."""
    from loguru import logger

    logger.remove()
    # A read-only home directory must not stop the tools.
    with contextlib.suppress(OSError):
        os.makedirs(dirs.logs(), mode=0o700, exist_ok=True)
        logger.add(
            path(),
            format="{time:YYYY-MM-DD HH:mm:ss.SSS} {level: <7} [{process}] {message}",
            rotation="2 MB",
            retention=3,
            encoding="utf-8",
            errors="backslashreplace",
            opener=dirs.private_opener,
        )
    for message in _introductions:
        logger.info("{}", message)
    return logger


def introduce(message: str) -> None:
    """Have a message logged before this process's first one. A process that has nothing else to say logs nothing."""
    if logger.cache_info().currsize:
        logger().info("{}", message)
    else:
        _introductions.append(message)


def bug(error: BaseException) -> str:
    """Log where an unexpected exception arose, and return the message for the caller.

    Its message stays out of the log, because it can quote the user's text.
    """
    name = type(error).__name__
    logger().error("{}\n{}", name, "".join(traceback.format_tb(error.__traceback__)).rstrip())
    return f"Internal error in ocbb ({name}: {error}). `ocbb logs` shows where."
