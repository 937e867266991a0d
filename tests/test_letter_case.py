"""On a disk that ignores letter case, as those of macOS and Windows do, a file still has one path."""

import os
import sys

import pytest

from ocbb.workspace import as_on_disk

ignores_case = pytest.mark.skipif(sys.platform == "linux", reason="`make test-windows` runs these")


@ignores_case
def test_a_path_is_spelled_as_it_is_on_disk(box):
    path = box.write("Src/Café.py")
    assert as_on_disk(str(box.root / "sRC/CAFÉ.PY")) == str(path)
    assert as_on_disk(str(box.root / "SRC/New/File.py")) == str(box.root / "Src/New/File.py")


@pytest.mark.skipif(sys.platform != "linux", reason="it takes a disk that tells letter cases apart")
def test_where_case_matters_no_name_is_changed(box):
    box.fill({"src/a.py": "", "src/A.py": ""})
    for name in ("src/a.py", "src/A.py", "src/a.PY", "SRC/a.py"):
        assert as_on_disk(str(box.root / name)) == str(box.root / name)


@ignores_case
def test_a_file_is_read_and_edited_by_any_spelling(box):
    box.write("src/a.py", "one = 1\n")
    anchor = box.read(str(box.root / "src/a.py").upper())[1]
    box.write("src/a.py", "zero = 0\none = 1\n")
    box.edit("SRC/A.py", {"pos": anchor, "lines": "one = 11"}, rename="Src/b.py")
    assert (os.listdir(box.root / "src"), box.bytes("src/b.py")) == (["b.py"], b"zero = 0\none = 11\n")
    assert box.names("glob", pattern="SRC/*.py") == ["src/b.py"]


def test_a_rename_may_change_only_the_case(box):
    box.write("readme.md", "text\n")
    box.edit("readme.md", rename="README.md")
    assert os.listdir(box.root) == ["README.md"]
