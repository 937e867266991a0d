"""What a service holds, for `ocbb status`."""

from collections.abc import Sequence

import psutil

from ocbb.core.context import Project
from ocbb.features.lsp.servers import ServerPool


def holdings(projects: Sequence[Project]) -> dict[str, object]:
    """Describe the memory of this process, and the indexes and language servers of its projects."""
    indexes = {project.index: project.workspace.root for project in projects if project.index}
    return {
        "memory_mb": round(psutil.Process().memory_info().rss / 1e6),
        "indexes": [{"root": root, "state": index.state.name.lower()} for index, root in indexes.items()],
        "language_servers": sorted(name for project in projects for name in project.part(ServerPool).running),
    }
