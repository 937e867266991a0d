"""A scan of many files gives ripgrep whole directories, but never one that holds a file which is left out."""

import pytest

from ocbb import process
from ocbb.core.access import Shell
from ocbb.search import listed
from ocbb.search.ripgrep import Ripgrep
from ocbb.search.survey import Survey
from ocbb.secret_files import is_secret, secrets_among


def test_only_directories_with_nothing_left_out_stand_for_their_files(repo):
    kept = [".gitignore", "a/b/c.txt", "a/d.txt", "a0.txt", "built/e.txt", "built/pure/f.txt", "keys/g.txt"]
    repo.fill(dict.fromkeys([*kept, "built/e.o", "keys/.env"], "*.o\n"))
    survey = Survey(Ripgrep(str(repo.root), process.Cancel()), [""])
    assert survey.abridged(kept) == [".gitignore", "a", "a0.txt", "built/e.txt", "built/pure", "keys/g.txt"]


@pytest.mark.parametrize("inside", [[], ["."]])
def test_a_directory_outside_the_workspace(repo, tmp_path_factory, monkeypatch, inside):
    monkeypatch.setattr(listed, "FEW_FILES", 0)
    outside = tmp_path_factory.mktemp("outside").resolve()
    (outside / "b.txt").write_text("needle\n")
    repo.write(".a", "needle\n")
    repo.access = Shell(repo.project.workspace, write_outside=False)
    expected = [".a" for _ in inside] + [(outside / "b.txt").as_posix()]
    assert repo.names("grep", pattern="needle", path=[*inside, str(outside)]) == expected


def test_secret_files_are_the_same_in_bulk():
    names = [".env", "\u0130\u0130/a.py", "a/ID_RSA", "b/.env.example", "c/deploy-key", "d.txt", "#.env#", "e/x.PEM"]
    assert secrets_among(names) == list(filter(is_secret, names)) == [".env", *names[2:5:2], *names[6:]]
    assert secrets_among([]) == []
