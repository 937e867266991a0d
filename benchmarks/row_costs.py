"""What each form of a row costs, in o200k tokens, on every 40th Python file of Django."""

import contextlib
from pathlib import Path

from benchmarks import clients, measure, trees
from ocbb.hashline import document, rows, style


def forms(path):
    """Return the file's lines in each form."""
    loaded = document.load(str(path), path.name)
    found = list(rows.rows(loaded, range(1, len(loaded.lines) + 1)))
    lines = {"OpenCode's": [f"{row.line}: {row.text}" for row in found]}
    for name in ("full", "compact", "numbered"):
        with style.using(name):
            lines[name] = list(map(str, found))
    return lines


if __name__ == "__main__":
    files = [forms(path) for path in sorted(Path(trees.django()).rglob("*.py"))[::40]]
    with contextlib.closing(clients.Peers()) as peers:
        table = []
        for name in files[0]:
            lines = [line for file in files for line in file[name]]
            tokens = peers.ask("tokens", "\n".join(lines))
            table.append([name, f"{tokens / len(lines):.2f}"])
    measure.table("Form of a row", ["tokens a line"], table)
