"""When each recurring chore is next due."""

import time

from ocbb.features.memory.store import Store

DAY = 86_400


def claim(store: Store, name: str, days: int) -> bool:
    """Whether the caller is the one to run the chore now. Its first period starts with the first question.

    A claim lasts a day, so that a run which is cut short is tried again, but not at once.
    """
    now = time.time()
    with store.writing():
        store.db.execute("INSERT OR IGNORE INTO chores VALUES (?, ?)", [name, now + days * DAY])
        return bool(
            store.db.execute("UPDATE chores SET due = ? WHERE name = ? AND due <= ?", [now + DAY, name, now]).rowcount
        )


def done(store: Store, name: str, days: int) -> None:
    store.db.execute("REPLACE INTO chores VALUES (?, ?)", [name, time.time() + days * DAY])
