import json
import os
import random
import shutil

import pytest

from ocbb.install import api, files
from ocbb.install.api import OcbbError, RefusedError
from ocbb.install.jsonc import Jsonc
from tests.support.configs import AWKWARD, random_jsonc
from tests.support.tools import git
from tests.support.trees import snapshot

# Each adds the thing `x` in some version; then the file that holds it.
ADDERS = {
    "hook": (lambda v, **how: api.add_hook("x", f"echo {v}", on="before", **how), ".opencode/plugins/x.ts"),
    "instructions": (lambda v, **how: api.add_instructions("x", v, **how), "AGENTS.md"),
    "mcp": (lambda v, **how: api.add_mcp("x", command=[v], **how), "opencode.json"),
    "skill": (lambda v, **how: api.add_skill("x", description="d", text=v, **how), ".opencode/skills/x/SKILL.md"),
}
KEY = "ghp_" + "a1B2c3" * 6
every_kind = pytest.mark.parametrize("kind", ADDERS)


@pytest.fixture(autouse=True)
def inside(box, monkeypatch):
    monkeypatch.chdir(box.root)


def states(**where):
    return {(item.kind, item.name): item.state for item in api.listing(**({"project": True} | where))}


@every_kind
def test_add_repeat_update_remove(box, kind):
    add, name = ADDERS[kind]
    planned = add("first", project=True, dry_run=True)
    assert snapshot(box.root) == {}
    assert add("first", project=True) == planned
    assert box.bytes(name) == planned.writes[0].after
    stamps = {path: path.stat().st_mtime_ns for path in box.root.rglob("*")}
    assert not add("first", project=True).changed
    assert {path: path.stat().st_mtime_ns for path in box.root.rglob("*")} == stamps
    assert not add("second", project=True).backups
    assert b"second" in box.bytes(name) and b"first" not in box.bytes(name)
    assert states() == {(kind, "x"): "installed"}
    assert api.remove(kind, "x", project=True).changed
    assert snapshot(box.root) == {}
    assert not api.remove(kind, "x", project=True).changed


@every_kind
@pytest.mark.parametrize("state", ["edited", "unowned", "foreign"])
@pytest.mark.parametrize("removing", [True, False])
def test_other_peoples_work_needs_force_and_is_backed_up(box, kind, state, removing):
    add, name = ADDERS[kind]
    add("first", project=True, owner="other" if state == "foreign" else "ocbb")
    if state == "edited":
        box.write(name, box.bytes(name).replace(b"first", b"mine"))
    elif state == "unowned":
        (box.root / ".opencode/ocbb-ledger.json").unlink()
    assert states() == {(kind, "x"): "installed" if state == "foreign" else state}

    def act(**how):
        return api.remove(kind, "x", project=True, **how) if removing else add("second", project=True, **how)

    before, content = snapshot(box.root), box.bytes(name)
    with pytest.raises(RefusedError, match="--force"):
        act()
    assert snapshot(box.root) == before
    [backup] = act(force=True).backups
    assert files.read(backup) == content
    assert states() == ({} if removing else {(kind, "x"): "installed"})


def test_backups_are_private_and_stay_out_of_git(repo):
    repo.write("opencode.json", '{"mcp": {"x": {"enabled": false}}}')
    [backup] = api.add_mcp("x", command=["a"], project=True, force=True).backups
    assert os.stat(os.path.dirname(backup)).st_mode & 0o777 == 0o700
    git(repo.root, "check-ignore", backup)


@every_kind
def test_a_checkout_with_crlf_or_in_another_place_is_no_edit(box, tmp_path, kind):
    add, name = ADDERS[kind]
    add("first", project=True)
    for path in (name, ".opencode/ocbb-ledger.json"):
        box.write(path, b"\xef\xbb\xbf" + box.bytes(path).replace(b"\n", b"\r\n"))
    clone = shutil.copytree(box.root, tmp_path / "clone")
    assert not add("first", project=clone).changed
    api.remove(kind, "x", project=clone)
    assert states(project=clone) == {}


@every_kind
def test_what_the_user_deleted_is_missing_and_can_be_restored_or_forgotten(box, kind):
    add, name = ADDERS[kind]
    add("first", project=True)
    (box.root / name).unlink()
    assert states() == {(kind, "x"): "missing"}
    add("first", project=True)
    (box.root / name).unlink()
    api.remove(kind, "x", project=True)
    assert snapshot(box.root) == {}


@pytest.mark.parametrize("seed", range(3))
def test_any_config_comes_back_byte_for_byte(box, seed):
    chance = random.Random(seed)
    for text in ["", " \r\n", "// only this", "{}", '{"mcp":{ }}', *(random_jsonc(chance) for _ in range(12))]:
        box.write("opencode.jsonc", text)
        before = snapshot(box.root)
        commands = {name: chance.sample(AWKWARD, 3) for name in ("one", "two")}
        for name, command in commands.items():
            api.add_mcp(name, command=command, project=True)
        servers = Jsonc(box.bytes("opencode.jsonc").decode(), "f").value["mcp"]
        assert {name: servers[name]["command"] for name in commands} == commands
        for name in chance.sample(list(commands), 2):
            api.remove("mcp", name, project=True)
        assert snapshot(box.root) == before


def test_linked_dotfiles_and_their_modes_survive(box, home):
    box.write("dotfiles/opencode/keep", "")
    box.write("dotfiles/config", '\ufeff{\r\n\t"theme": "é", // mine\r\n}').chmod(0o600)
    box.write("dotfiles/rules", "Be kind.").chmod(0o664)
    (box.root / "dotfiles/opencode/opencode.jsonc").symlink_to("../config")
    (box.root / "dotfiles/opencode/AGENTS.md").symlink_to("../rules")
    (home / ".config").symlink_to(box.root / "dotfiles")
    before = snapshot(box.root)
    api.install()
    for add, _ in ADDERS.values():
        add("ours")
    assert b"ours" in box.bytes("dotfiles/config") and b"ours" in box.bytes("dotfiles/rules")
    api.uninstall(everything=True)
    assert snapshot(box.root) == before


def test_only_our_part_goes_from_files_that_the_user_edited_since(box):
    api.add_mcp("x", command=["a"], project=True)
    api.add_instructions("x", "ours", project=True)
    api.add_skill("x", description="d", text="t", project=True)
    config = Jsonc(box.bytes("opencode.json").decode(), "f").put(["mcp", "mine"], {"enabled": False})
    box.write("opencode.jsonc", "// renamed\n" + config.text)
    (box.root / "opencode.json").unlink()
    box.write("AGENTS.md", box.bytes("AGENTS.md") + b"\nmine\n")
    box.write(".opencode/skills/x/notes.md", "mine")
    api.uninstall(everything=True, project=True)
    assert Jsonc(box.bytes("opencode.jsonc").decode(), "f").value["mcp"] == {"mine": {"enabled": False}}
    assert box.bytes("opencode.jsonc").startswith(b"// renamed")
    assert box.bytes("AGENTS.md") == b"mine\n"
    assert os.listdir(box.root / ".opencode/skills/x") == ["notes.md"]


def test_reformatting_a_server_is_no_edit_but_a_comment_in_it_is(box):
    api.add_mcp("x", command=["a"], project=True)
    text = json.dumps(json.loads(box.bytes("opencode.json")), sort_keys=True)
    box.write("opencode.json", text)
    assert states() == {("mcp", "x"): "installed"}
    box.write("opencode.json", text.replace('"local"', '"local" /* why */'))
    assert states() == {("mcp", "x"): "edited"}
    api.add_mcp("x", command=["a"], project=True, force=True)
    assert states() == {("mcp", "x"): "installed"}


def test_a_name_in_v2s_spelling_or_in_the_other_file_is_not_shadowed(box):
    box.write("opencode.jsonc", '{"mcp": {"servers": {"a": {"type": "local", "command": ["mine"]}}}}')
    box.write("opencode.json", '{"mcp": {"b": {"type": "local", "command": ["mine"]}}}')
    for name in "ab":
        with pytest.raises(RefusedError):
            api.add_mcp(name, command=["mine"], project=True)


def test_uninstall_takes_what_runs_ocbb_and_leaves_the_rest():
    api.install()
    api.add_mcp("self", command=["/opt/bin/ocbb", "mcp"])
    api.add_hook("search", "cd src && ocbb tool grep x", on="after")
    api.add_hook("other", "echo ocbb >> ocbb.log", on="after")
    api.add_instructions("theirs", "x", owner="other")
    assert "hook other" in api.uninstall().notes[0]
    assert list(states(project=False)) == [("hook", "other"), ("instructions", "theirs")]
    api.uninstall(everything=True)
    assert list(states(project=False)) == [("instructions", "theirs")]


@pytest.mark.parametrize(
    "add",
    [
        lambda **how: api.add_mcp("x", command=["a"], environment={"DB_PASSWORD": "hunter2"}, **how),
        lambda **how: api.add_mcp("x", command=["a"], environment={"DB": "postgres://me:hunter2@db"}, **how),
        lambda **how: api.add_mcp("x", command=["a", "--api-key", "hunter2"], **how),
        lambda **how: api.add_mcp("x", url="http://localhost/?apiKey=hunter2", **how),
        lambda **how: api.add_mcp("x", url="http://localhost", headers={"Authorization": "Bearer hunter2"}, **how),
        lambda **how: api.add_hook("x", "TOKEN=hunter2 ./run", on="after", **how),
        lambda **how: api.add_script("x", f"const a = '{KEY}'", **how),
        lambda **how: api.add_instructions("x", f"Use {KEY}.", **how),
        lambda **how: api.add_skill("x", description="d", text=KEY, **how),
    ],
)
def test_an_inline_secret_is_refused_in_a_project_only(box, home, add):
    with pytest.raises(OcbbError, match="secret") as caught:
        add(project=True, force=True)
    assert snapshot(box.root) == {}
    [write] = add().writes
    for text in (str(caught.value), (home / ".config/opencode/ocbb-ledger.json").read_text()):
        assert "hunter2" not in text and KEY not in text
    if b"hunter2" in write.after:
        assert os.stat(write.path).st_mode & 0o777 == 0o600


def test_placeholders_are_no_secrets():
    api.add_mcp("a", url="{env:URL}", headers={"Authorization": "Bearer {env:KEY}"}, project=True)
    api.add_mcp("b", command=["a", "--token", "{env:T}"], environment={"API_KEY": "{file:~/k}", "N": "1"}, project=True)
    api.add_hook("c", 'curl -H "Authorization: Bearer $TOKEN" localhost', on="after", project=True)
    assert len(states()) == 3


def test_a_skill_directory_is_copied_and_updated_file_by_file(box):
    box.write("src/SKILL.md", "\ufeff---\r\nname: 'x'\r\ndescription: >\r\n  Does it\r\n---\r\nText")
    box.write("src/scripts/run.sh", "#!/bin/sh\n").chmod(0o755)
    box.fill({"src/old/logo.png": b"\x89\0\r\n\xff", "src/empty": "", "src/.git/HEAD": "x"})
    target = box.root / ".opencode/skills/x"
    api.add_skill("x", "src", project=True)
    shutil.rmtree(box.root / "src/.git")
    assert snapshot(target) == snapshot(box.root / "src")
    shutil.rmtree(box.root / "src/old")
    api.add_skill("x", "src", project=True)
    assert snapshot(target) == snapshot(box.root / "src")
    box.write("secret", "x")
    (box.root / "src/link").symlink_to("../secret")
    with pytest.raises(OcbbError, match="out of the skill"):
        api.add_skill("x", "src", project=True)
    with pytest.raises(OcbbError, match="names the skill 'x'"):
        api.add_skill("y", "src/SKILL.md", project=True)
    with pytest.raises(OcbbError, match="description"):
        api.add_skill("x", box.write("bare.md", "---\nname: x\ndescription:\n---\n"), project=True)


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: api.add_hook("../x", "a", on="before"), "cannot be a name"),
        (lambda: api.add_instructions("a --> b", "x"), "cannot be a name"),
        (lambda: api.remove("hook", "ocbb"), "reserved"),
        (lambda: api.add_mcp("servers", command=["a"]), "reserved"),
        (lambda: api.add_skill("My_Skill", description="d", text="t"), "lowercase"),
        (lambda: api.add_hook("x", " ", on="before"), "empty"),
        (lambda: api.add_hook("x", "a", on="befor"), "no event name"),
        (lambda: api.add_hook("x", "a", on="session.idle", tools=["bash"]), "no tool"),
        (lambda: api.add_hook("x", "a", on="before", regex="("), "not valid"),
        (lambda: api.add_hook("x", "a", on="before", regex="(?i)bash"), "JavaScript"),
        (lambda: api.add_hook("x", "a", on="before", timeout=float("nan")), "timeout"),
        (lambda: api.add_mcp("x", url="example.com/mcp"), "http"),
        (lambda: api.add_mcp("x", url="http://a", headers={"A: b": "c"}), "NAME=VALUE"),
        (lambda: api.add_mcp("x", command="a b"), "list"),
        (lambda: api.add_mcp("x", command=["a"], url="http://a"), "either"),
        (lambda: api.add_instructions("x", "caf\udce9"), "UTF-8"),
        (lambda: api.add_mcp("x", command=["caf\udce9"]), "UTF-8"),
        (lambda: api.install(project="nowhere"), "not a directory"),
    ],
)
def test_bad_input_is_refused_with_the_cause(home, attempt, cause):
    with pytest.raises(OcbbError, match=cause):
        attempt()
    assert not (home / ".config").exists()


@pytest.mark.parametrize(
    ("ledger", "cause"),
    [
        ('{\n<<<<<<< HEAD\n"version": 1}', "line 2"),
        ('{"version": 2}', "format version 2"),
        ('{"version": 1, "entries": {"skill": {"x": {"owner": "ocbb", "hashes": {"../../../a": ""}}}}}', "plain"),
        ('{"version": 1, "entries": {"hook": {"../../a": {"owner": "ocbb", "hashes": {}}}}}', "cannot be a name"),
    ],
)
def test_a_ledger_that_cannot_be_trusted_stops_everything(box, ledger, cause):
    box.write(".opencode/ocbb-ledger.json", ledger)
    with pytest.raises(OcbbError, match=cause):
        api.uninstall(everything=True, force=True, project=True)


def test_nothing_is_deleted_behind_a_link(box):
    api.install(project=True)
    api.add_skill("x", description="d", text="t", project=True)
    for name in ("plugins/ocbb.ts", "skills/x"):
        path = box.root / ".opencode" / name
        path.symlink_to(path.rename(box.root / path.name))
    with pytest.raises(OcbbError, match="Remove the link"):
        api.remove("skill", "x", project=True, force=True)
    (box.root / ".opencode/skills/x").unlink()
    api.uninstall(everything=True, project=True)
    assert snapshot(box.root).keys() == {"ocbb.ts", "x", "x/SKILL.md"}


@pytest.mark.parametrize(
    ("add", "advice"),
    [
        (lambda: api.add_hook("x", "false", on="tool.execute.before"), "Use --on before"),
        (lambda: api.add_hook("x", "false", on="before", tools=["bash,edit"]), "Repeat --tool"),
        (lambda: api.add_hook("x", "false", on="before", tools=["Edit|Write"]), "Repeat --tool"),
        (lambda: api.add_hook("x", "false", on="before", tools=["*"]), "Repeat --tool"),
        (lambda: api.add_mcp("x", command=["https://example.com/mcp"]), "--url"),
        (lambda: api.add_mcp("x", command=["npx server"]), "each word by itself"),
        (lambda: api.add_mcp("x", command=["./server --stdio"]), "each word by itself"),
    ],
)
def test_what_could_never_run_is_refused(add, advice):
    with pytest.raises(OcbbError, match=advice):
        add()
    assert api.listing() == []


def test_a_hook_on_edits_is_told_of_the_tools_that_it_misses():
    assert "--tool ast_grep_replace" in api.add_hook("x", "false", on="before", tools=["edit"]).notes[0]


def test_a_program_may_have_spaces_in_its_path():
    assert api.add_mcp("x", command=["/opt/My Tools/server"]).changed
