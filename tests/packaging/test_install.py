import pytest
import uv

from tests.support.tools import anchors


def works(newcomer, program, box):
    box.write("app.py", "print(1)\n")
    hit = anchors(newcomer(program, "tool", "grep", "print", "--output-mode", "content", cwd=box.root))[1]
    newcomer(program, "tool", "hashline_edit", "app.py", "--pos", hit, "--lines", "print(2)", cwd=box.root)
    newcomer(program, "tool", "ast_grep_replace", "print($A)", "log($A)", "-l", "python", "--apply", cwd=box.root)
    return box.bytes("app.py") == b"log(2)\n"


def test_the_launcher_sets_itself_up_from_any_directory(clone, newcomer, box, tmp_path):
    box.fill({"found.txt": "needle\n", "click.py": "raise SystemExit('the project was imported')\n"})
    assert newcomer(clone / "bin/ocbb", "tool", "grep", "needle", cwd=box.root) == "found.txt\n"
    (tmp_path / "link").symlink_to(clone / "bin/ocbb")
    assert works(newcomer, tmp_path / "link", box)
    assert newcomer("git", "status", "--porcelain", cwd=clone) == ""


def test_make_install_updates_and_is_undone_by_make_uninstall(clone, newcomer, box, home):
    newcomer("make", "install", cwd=clone)
    plugin = home / ".config/opencode/plugins/ocbb.ts"
    assert plugin.read_text() == newcomer("ocbb", "plugin", "print", cwd=box.root)
    assert works(lambda *command, cwd: newcomer(*command, cwd=cwd, OCBB_OFFLINE="1"), "ocbb", box)

    source = clone / "ocbb/cli/main.py"
    source.write_text(source.read_text().replace("Fast search", "Newer search"))
    newcomer("make", "install", cwd=clone)
    assert "Newer search" in newcomer("ocbb", "--help", cwd=box.root)

    newcomer("make", "uninstall", cwd=clone)
    assert not plugin.exists()
    assert not (home / ".local/bin/ocbb").is_symlink()
    assert not (home / ".local/share/ocbb/venv").exists()
    assert not list(home.rglob("ast-grep"))


@pytest.mark.parametrize("form", ["wheel", "git"])
def test_a_package_works_outside_the_checkout(form, clone, newcomer, box, tmp_path):
    newcomer("python3", "-m", "venv", tmp_path / "venv", cwd=tmp_path)
    pip, program = tmp_path / "venv/bin/pip", tmp_path / "venv/bin/ocbb"
    source = f"git+{clone.as_uri()}"
    if form == "wheel":
        newcomer(pip, "wheel", "--no-deps", clone, cwd=tmp_path)
        [source] = tmp_path.glob("ocbb-*.whl")
    newcomer(pip, "install", "--no-compile", source, cwd=tmp_path)
    files = {path.relative_to(clone) for path in (clone / "ocbb").rglob("*") if path.is_file()}
    clone.rename(tmp_path / "gone")
    [packages] = tmp_path.glob("venv/lib/*/site-packages")
    assert [file for file in files if not (packages / file).exists()] == []
    assert works(newcomer, program, box)


@pytest.mark.parametrize("form", ["clone", "git"])
def test_uv_installs_ocbb_as_a_tool_and_removes_it(form, clone, newcomer, box, home, tmp_path):
    source, program = "." if form == "clone" else f"git+{clone.as_uri()}", uv.find_uv_bin()
    newcomer(program, "tool", "install", source, cwd=clone)
    clone.rename(tmp_path / "gone")
    newcomer("ocbb", "install", cwd=box.root)
    plugin = home / ".config/opencode/plugins/ocbb.ts"
    assert str(home / ".local/share/uv/tools/ocbb/bin/python") in plugin.read_text()
    assert works(newcomer, "ocbb", box)

    newcomer("ocbb", "uninstall", "--everywhere", cwd=box.root)
    newcomer(program, "tool", "uninstall", "ocbb", cwd=box.root)
    assert not plugin.exists()
    assert not (home / ".local/bin/ocbb").is_symlink()
