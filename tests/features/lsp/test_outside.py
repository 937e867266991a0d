"""A running server sees changes to the sources that it imports from outside its root."""

import pytest

from ocbb.features.lsp import outside, table
from ocbb.features.lsp.connection import Deadline
from ocbb.process import Cancel
from tests.support import servers

PYTHON = {
    "core/pyproject.toml": "",
    "core/shop/__init__.py": "",
    "core/shop/lib.py": "price = 1\n",
    "web/pyproject.toml": "[tool.pyright]\nextraPaths = ['../core']\n",
    "web/main.py": "from shop.lib import price\nprint(price)\n",
}
TYPESCRIPT = {
    "core/shop/lib.ts": "export const price = 1\n",
    "web/tsconfig.json": "{}",
    "web/main.ts": 'import { price } from "../core/shop/lib"\nexport const all = price\n',
}


@pytest.mark.parametrize(("files", "extension"), [(PYTHON, "py"), (TYPESCRIPT, "ts")], ids=["python", "typescript"])
def test_diagnostics_follow_another_package(box, files, extension):
    box.fill(files)
    lib = f"core/shop/lib.{extension}"

    def errors():
        return box.call("lsp_diagnostics", filePath=f"web/main.{extension}").data["total"]

    assert errors() == 0
    started = servers.running()
    for _ in range(2):
        box.write(lib, files[lib].replace("price", "cost"))
        assert errors() == 1
        box.write(lib, files[lib])
        assert errors() == 0
    assert servers.running() == started
    (box.root / lib).unlink()
    assert errors() == 1
    box.write(lib, files[lib])
    assert errors() == 0


def test_installed_code_unasked_subdirectories_and_huge_trees_are_not_followed(box, monkeypatch):
    monkeypatch.setattr(outside, "MAX_DIRECTORIES", 2)
    names = ["root/a.py", "flat/a.py", "flat/sub/a.py", "std/os.py", "site-packages/a.py", "huge/x/y/a.py"]
    box.fill(dict.fromkeys(names, ""))
    changes = outside.OutsideChanges(table.BUILT_IN[0], str(box.root / "root"))
    changes.follow({str(box.root / name): name != "flat" for name in {name.split("/")[0] for name in names}})
    box.fill(dict.fromkeys(names, "changed = 1\n"))
    assert list(changes.look(Deadline.start(Cancel(), 60))) == [str(box.root / "flat/a.py")]
