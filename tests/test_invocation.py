"""One process serves callers whose directories and environments differ."""

import contextlib
import json
import os
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from platformdirs.macos import MacOS
from platformdirs.unix import Unix

from ocbb import dirs, invocation, network, process, redaction, registry, wording
from ocbb.core.access import Shell
from ocbb.core.context import Context
from ocbb.errors import OcbbError
from ocbb.process import Cancel
from ocbb.serve.service import Service

NAMES = ("first", "second")


def make_caller(folder, name, real_rg):
    """A caller with its own home, config, secret and proxy, and on PATH a ripgrep that records who ran it."""
    home = folder / name
    for part in ("bin", "project", ".config/ocbb"):
        (home / part).mkdir(parents=True)
    (home / "project/note.txt").write_text(f"needle in the project of {name}\n")
    (home / "note.txt").write_text(f"needle in the home of {name}\n")
    (home / ".config/ocbb/ocbb.jsonc").write_text(json.dumps({"disabled_mcps": [name, "{env:WHO}-again"]}))
    (home / "bin/rg").write_text(f'#!/bin/sh\necho "$WHO $HOME" >> "{home}/runs"\nexec "{real_rg}" "$@"\n')
    (home / "bin/rg").chmod(0o755)
    variables = {
        "HOME": str(home),
        "PATH": f"{home}/bin:/usr/bin:/bin",
        "WHO": name,
        "API_TOKEN": f"made-up-{name}",
        "https_proxy": f"http://{name}.invalid:1",
        "OCBB_OFFLINE": "1",
    }
    return invocation.of(str(home / "project"), variables, parent_pid=len(name))


@pytest.fixture
def callers(tmp_path, binaries):
    return {name: make_caller(tmp_path, name, binaries["OCBB_RG"]) for name in NAMES}


def grep(project, caller, **arguments):
    context = Context(project, Shell(project.workspace, write_outside=False), Cancel(), invocation=caller)
    return registry.find("grep").call({"pattern": "needle", "output_mode": "content", **arguments}, context).text


def test_two_callers_at_once_each_get_their_own(callers, tmp_path, monkeypatch):
    monkeypatch.setenv("ONLY_IN_THE_SERVER", "leaked")
    both_inside = threading.Barrier(2, timeout=30)

    def serve(name):
        with invocation.acting_for(callers[name]), contextlib.closing(Service(".", "test")) as service:
            both_inside.wait()
            seen = {
                "project": grep(service.project, None),
                "home": grep(service.project, None, path="~/note.txt"),
                "config": service.project.config.disabled_mcps,
                "child": process.run(["sh", "-c", 'echo "$(pwd -P) $WHO$ONLY_IN_THE_SERVER"'], seconds=30).out,
                "masked": redaction.scrub("made-up-first made-up-second"),
                "proxy": network.proxy_for("https://example.invalid/"),
                "cache": dirs.cache(),
                "parent": invocation.parent_pid(),
            }
            both_inside.wait()
            return seen

    with ThreadPoolExecutor(2) as pool:
        results = dict(zip(NAMES, pool.map(serve, NAMES), strict=True))
    for name, other in (NAMES, NAMES[::-1]):
        seen, home = results[name], tmp_path / name
        assert f"project of {name}" in seen["project"] and other not in seen["project"]
        assert f"home of {name}" in seen["home"]
        assert seen["config"] == (name, f"{name}-again")
        assert seen["child"].decode() == f"{home / 'project'} {name}\n"
        assert set(seen["masked"].split()) == {redaction.MASK, f"made-up-{other}"}
        assert seen["proxy"] == f"http://{name}.invalid:1"
        assert seen["cache"].startswith(f"{home}/")
        assert seen["parent"] == len(name)
        assert set((home / "runs").read_text().splitlines()) == {f"{name} {home}"}


def test_a_tool_runs_for_the_caller_in_its_context(callers, box):
    for name, caller in callers.items():
        assert f"home of {name}" in grep(box.project, caller, path="~/note.txt")
    with pytest.raises(OcbbError, match="Set --multiline"):
        grep(box.project, callers["first"]._replace(in_shell=True), pattern="a\nb")
    assert wording.argument("multiline") == "multiline"


def test_threads_and_timers_inherit_the_caller_and_caches_keep_callers_apart(callers):
    asked, seen = [], []

    @invocation.cached
    def who():
        asked.append(invocation.environ()["WHO"])
        return asked[-1]

    for caller in callers.values():
        with invocation.acting_for(caller):
            for thread in (
                invocation.Thread(target=lambda: seen.append(who())),
                invocation.Timer(0, lambda: seen.append(who())),
            ):
                thread.start()
                thread.join()
    assert (seen, asked) == (["first", "first", "second", "second"], ["first", "second"])


def test_a_caller_is_immutable_and_does_not_print_its_secrets():
    variables = {"API_TOKEN": "made-up"}
    caller = invocation.of(os.sep, variables, 1)
    variables["API_TOKEN"] = "changed"
    assert caller.environ["API_TOKEN"] == "made-up"
    assert "made-up" not in repr(caller)
    with pytest.raises(TypeError):
        caller.environ["API_TOKEN"] = "changed"


def test_paths_expand_as_they_would_in_the_callers_own_process(monkeypatch):
    monkeypatch.setenv("A", "x/y")
    caller = invocation.of(os.getcwd(), os.environ, 1)
    chance = random.Random(1)
    for _ in range(500):
        text = "".join(chance.choices(["~", "/", "..", "a", "$A", "${A}", "$UNSET_NAME", "$", "é"], k=4))
        expected = os.path.expanduser(text), os.path.expandvars(text), os.path.abspath(text)
        with invocation.acting_for(caller):
            assert (invocation.expanduser(text), invocation.expandvars(text), invocation.abspath(text)) == expected


@pytest.mark.parametrize("base", [None, "", "/elsewhere"])
@pytest.mark.parametrize(("platform", "places"), [("linux", Unix), ("darwin", MacOS)])
def test_a_callers_directories_are_those_that_platformdirs_would_give_it(monkeypatch, platform, places, base):
    monkeypatch.delenv("OCBB_CACHE_DIR")
    if base is not None:
        monkeypatch.setenv("XDG_CACHE_HOME", base)
        monkeypatch.setenv("XDG_DATA_HOME", base)
    expected = places("ocbb").user_cache_dir, places("ocbb").user_data_dir
    monkeypatch.setattr("sys.platform", platform)
    with invocation.acting_for(invocation.of(os.sep, os.environ, 1)):
        assert (dirs.cache(), dirs.data()) == expected
