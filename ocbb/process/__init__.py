"""Finding, starting and stopping programs. No other part of ocbb starts a process by itself.

`ocbb.process.tree`, which stops processes, is imported separately: it loads psutil, which a search does without.
"""

from ocbb.process.cancel import Cancel
from ocbb.process.lookup import executable, installed
from ocbb.process.parallel import side_by_side
from ocbb.process.running import OUTPUT_CAP, Finished, batches, run
from ocbb.process.starting import PIPE, Child, own_python, replace_with, spawn

__all__ = [
    "OUTPUT_CAP",
    "PIPE",
    "Cancel",
    "Child",
    "Finished",
    "batches",
    "executable",
    "installed",
    "own_python",
    "replace_with",
    "run",
    "side_by_side",
    "spawn",
]
