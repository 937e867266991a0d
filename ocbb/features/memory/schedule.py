"""Records when each scheduled command is next due. The stored table is named `chores`."""

import time

from ocbb.features.memory.store import MemoryStore

DAY = 86_400


def claim(store: MemoryStore, name: str, days: int) -> bool:
    """Return whether the caller should run the command now. The first call starts its first interval.

    A claim lasts a day, so that a run which is cut short is tried again, but not at once.
    """
    now = time.time()
    with store.writing():
        store.db.execute("INSERT OR IGNORE INTO chores VALUES (?, ?)", [name, now + days * DAY])
        return bool(
            store.db.execute("UPDATE chores SET due = ? WHERE name = ? AND due <= ?", [now + DAY, name, now]).rowcount
        )


def done(store: MemoryStore, name: str, days: int) -> None:
    """Record that the command has run, so that it is next due in `days`."""
    store.db.execute("REPLACE INTO chores VALUES (?, ?)", [name, time.time() + days * DAY])
