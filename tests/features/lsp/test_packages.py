"""References and renames in a repository whose packages each have their own root."""

import json

import pytest

from tests.support.servers import places

PYTHON = {
    "core/pyproject.toml": "",
    "core/lib.py": "def price(n):\n    return n\n",
    "web/pyproject.toml": "[tool.pyright]\nextraPaths = ['../core']\n",
    "web/main.py": "# price\nfrom lib import price\nall = {'price': price(1)}\n",
    "other/pyproject.toml": "",
    "other/main.py": "price = 1\n",
}
TYPESCRIPT = {
    "core/tsconfig.json": "{}",
    "core/lib.ts": "export function price(n: number) { return n }\n",
    "web/tsconfig.json": json.dumps({"compilerOptions": {"paths": {"lib": ["../core/lib.ts"]}}}),
    "web/main.ts": '// price\nimport { price } from "lib"\nexport const all = { price }\n',
    "other/tsconfig.json": "{}",
    "other/main.ts": "export const price = 1\n",
}


@pytest.mark.parametrize(
    ("files", "extension", "after"),
    [
        (PYTHON, "py", "# price\nfrom lib import cost\nall = {'price': cost(1)}\n"),
        (TYPESCRIPT, "ts", '// price\nimport { cost } from "lib"\nexport const all = { price: cost }\n'),
    ],
    ids=["python", "typescript"],
)
def test_references_and_renames_reach_the_packages_that_use_the_symbol(box, files, extension, after):
    box.fill(files)
    lib, main, other = (f"{name}.{extension}" for name in ("core/lib", "web/main", "other/main"))
    place = {"filePath": lib, "line": 1, "symbol": "price"}
    found = places(box.call("lsp_find_references", **place))
    assert [(path, line) for path, line, _ in found] == [(lib, 1), (main, 2), (main, 3)]
    box.call("lsp_rename", **place, newName="cost", apply=True)
    assert box.bytes(main).decode() == after
    assert box.bytes(lib).decode() == files[lib].replace("price", "cost")
    assert box.bytes(other).decode() == files[other]
