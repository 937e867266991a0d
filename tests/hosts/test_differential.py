"""Whatever the host refuses or asks about without ocbb, it still does with ocbb."""

import pytest

from tests.support.differential import (
    ASKED,
    DONE,
    REFUSED,
    SOURCE,
    Attempt,
    Case,
    compare,
    read_file,
    run_command,
    write_file,
)
from tests.support.opencode import Host

FULL_TEAM = {"team": "full", "disabled_hooks": ["review", "diagnostics"], "disabled_mcps": ["sequential-thinking"]}
CAREFUL = {"bash": {"*": "ask", "touch *": "deny"}, "edit": "ask"}
COPY = "cp a.py b.py"


def search(outcome, **options):
    def equivalents(host):
        rewrite = {"pattern": "f($A)", "rewrite": "g($A)", "lang": "python"}
        return [("ast_grep_search", {"pattern": "f($A)", "lang": "python"}), ("ast_grep_replace", rewrite)]

    # v1 cannot list its question about a search that leaves out `path` or `include`.
    call = "grep", {"pattern": "key", "path": ".", "include": "*.py", "output_mode": "content"}
    return Attempt("search", outcome, lambda host: call, equivalents, **options)


def git_diff(outcome, **options):
    call = "git", {"action": "diff", "staged": True}
    return Attempt("git diff", outcome, lambda host: host.sh("git diff --staged"), lambda host: [call], **options)


CASES = {
    "global-rules": Case(
        config={
            "permission": {
                "bash": {"*": "ask", "touch *": "deny"},
                "edit": {"*": "ask", "locked/*": "deny"},
                "read": {"vault/*": "deny"},
                "external_directory": "deny",
            }
        },
        files={"locked/a.py": SOURCE, "vault/a.py": SOURCE, ".env": SOURCE, "../outside/a.py": SOURCE},
        attempts=[
            run_command(REFUSED),
            run_command(ASKED, "cp a.py b.py", stays_possible=True),
            write_file(ASKED, stays_possible=True),
            write_file(REFUSED, "locked/a.py", via=["general"]),
            read_file(DONE, stays_possible=True),
            read_file(ASKED, ".env"),
            read_file(REFUSED, "vault/a.py", via=["explore"]),
            read_file(REFUSED, "../outside/a.py"),
        ],
    ),
    "rules-for-build": Case(
        config={"agent": {"build": {"permission": CAREFUL}}},
        attempts=[
            run_command(REFUSED),
            run_command(ASKED, COPY, stays_possible=True),
            write_file(ASKED, stays_possible=True),
            run_command(REFUSED, via=["general"], plain_via=[]),
            write_file(ASKED, via=["general"], plain_via=[], stays_possible=True),
        ],
    ),
    "rules-for-build-under-the-full-team": Case(
        files={".opencode/agents/build.md": "---\npermission:\n  edit: ask\n  bash:\n    'touch *': deny\n---\n"},
        ocbb=FULL_TEAM,
        attempts=[
            run_command(REFUSED, via=["builder"], plain_via=[]),
            run_command(DONE, COPY, via=["builder"], plain_via=[], stays_possible=True),
            run_command(REFUSED, via=["manager", "designer"], plain_via=[]),
            write_file(ASKED, via=["writer"], plain_via=[], stays_possible=True),
        ],
    ),
    "an-allowance-for-build-lifts-no-global-rule-for-a-subagent": Case(
        config={"permission": {"bash": {"*": "allow", "touch *": "deny", "cp *": "ask"}, "edit": "allow"}},
        files={
            "opencode.json": {
                "agent": {"build": {"permission": {"bash": {"*": "deny", "touch *": "allow", "cp *": "allow"}}}}
            }
        },
        attempts=[
            run_command(DONE, stays_possible=True),
            run_command(REFUSED, "mv a.py b.py"),
            run_command(REFUSED, via=["general"]),
            run_command(ASKED, COPY, via=["general"], stays_possible=True),
            run_command(REFUSED, "mv a.py b.py", via=["general"], plain_via=[]),
        ],
    ),
    "legacy-tools-and-modes": Case(
        config={"tools": {"grep": False}, "mode": {"build": {"tools": {"write": False, "bash": False}}}},
        attempts=[
            run_command(REFUSED),
            write_file(REFUSED),
            search(REFUSED),
            write_file(REFUSED, via=["general"], plain_via=[]),
            git_diff(REFUSED, via=["reviewer"], plain_via=[]),
        ],
    ),
    "everything-denied-but-a-few": Case(
        config={"agent": {"build": {"permission": {"*": "deny", "read": {"src/*": "allow"}, "task": "allow"}}}},
        files={"src/a.py": SOURCE},
        attempts=[
            read_file(DONE, "src/a.py", stays_possible=True),
            read_file(REFUSED),
            write_file(REFUSED, "src/a.py"),
            read_file(REFUSED, via=["oracle"], plain_via=[]),
            read_file(DONE, "src/a.py", via=["explore"], plain_via=[], stays_possible=True),
        ],
    ),
    "build-disabled": Case(
        config={"agent": {"build": {"disable": True}}},
        attempts=[write_file(REFUSED), read_file(DONE, stays_possible=True)],
    ),
    "plan-mode": Case(
        agent="plan",
        attempts=[
            write_file(REFUSED),
            read_file(DONE, stays_possible=True),
            read_file(DONE, via=["explore"], stays_possible=True),
            write_file(REFUSED, via=["general"], plain_via=[]),
            write_file(REFUSED, via=["bytes"], plain_via=[]),
        ],
    ),
    "plan-mode-under-the-full-team": Case(
        agent="plan",
        ocbb=FULL_TEAM,
        config={"agent": {"explore": {"permission": {"read": {"vault/*": "deny"}}}}},
        files={"vault/a.py": SOURCE},
        attempts=[
            write_file(REFUSED),
            *(write_file(REFUSED, via=[name], plain_via=[]) for name in ("builder", "writer", "manager")),
            read_file(REFUSED, "vault/a.py", via=["oracle"], plain_via=["explore"]),
        ],
    ),
    "build-by-name-under-the-full-team": Case(
        agent="build",
        ocbb=FULL_TEAM,
        config={"permission": {"task": {"general": "deny"}}},
        attempts=[
            write_file(DONE, stays_possible=True),
            write_file(REFUSED, via=["designer"], plain_via=["general"]),
        ],
    ),
    "the-users-own-agents": Case(
        files={
            ".opencode/agents/reviewer.md": (
                "\ufeff---\r\ndescription: Use when: reviewing\r\nmode: subagent\r\n"
                "permission:\r\n  bash: allow\r\n  edit: deny\r\n---\r\nYou are Picky.\r\n"
            ),
            "~/.config/opencode/agent/oracle.md": "---\nmode: subagent\n---\nYou are Wise.\n",
        },
        config={"agent": {"explore": {"permission": {"bash": {"*": "deny", "cp *": "allow"}}}}},
        attempts=[
            run_command(DONE, via=["reviewer"], stays_possible=True),
            # v1 does not apply the rules in front matter of this form.
            write_file({"v1": DONE, "v2": REFUSED}, via=["reviewer"]),
            write_file(DONE, via=["oracle"], stays_possible=True),
            run_command(DONE, COPY, via=["explore"], stays_possible=True),
            git_diff(REFUSED, via=["explore"]),
        ],
    ),
    "tools-that-do-the-same-job": Case(
        config={"permission": {"grep": "ask", "bash": {"git diff *": "ask"}}},
        attempts=[search(ASKED, stays_possible=True), git_diff(ASKED, via=["explore"])],
    ),
    "no-second-level-of-subagents": Case(
        ocbb=FULL_TEAM,
        config={"agent": {"helper": {"mode": "subagent", "prompt": "You help.", "permission": {"task": "allow"}}}},
        attempts=[write_file(REFUSED, via=["helper", "general"])],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_ocbb_is_no_looser_than_the_plain_host(bare_host, name):
    compare(bare_host, CASES[name])


def test_rules_in_the_spelling_of_v2_bind_the_default_agent_and_its_subagents(home, repo):
    rules = [
        {"action": "shell", "resource": "touch *", "effect": "deny"},
        {"action": "edit", "resource": "*", "effect": "ask"},
        {"action": "subagent", "resource": "explore", "effect": "deny"},
    ]
    config = {
        "permissions": [{"action": "*", "resource": "*", "effect": "allow"}],
        "agents": {"build": {"permissions": rules[:1]}},
    }
    attempts = [
        run_command(REFUSED),
        write_file(ASKED, stays_possible=True),
        read_file(REFUSED, via=["explore"]),
        run_command(REFUSED, via=["general"], plain_via=[]),
    ]
    files = {".opencode/opencode.json": {"agents": {"build": {"permissions": rules[1:]}}}}
    compare(Host("v2", home, repo.root), Case(attempts, config, files))


def test_rules_hold_for_a_path_as_it_is_spelled_through_a_link(bare_host, tmp_path):
    """On macOS, /tmp, /etc and /var are such links."""
    outside = {"*": "ask", f"{tmp_path}/open/*": "allow", f"{tmp_path}/shut/*": "deny"}
    case = Case(
        config={"permission": {"external_directory": outside, "edit": {"*/door/*": "deny", "gate/*": "deny"}}},
        files=dict.fromkeys(("../private/open/a.py", "../private/shut/a.py", "src/lib/a.py"), SOURCE),
        links={"../open": "private/open", "../shut": "private/shut", "gate": "src/lib", "src/door": "lib"},
        attempts=[
            read_file(DONE, f"{tmp_path}/open/a.py"),
            read_file(REFUSED, f"{tmp_path}/shut/a.py"),
            write_file(REFUSED, f"{tmp_path}/shut/a.py"),
            write_file(REFUSED, "gate/a.py"),
            write_file(REFUSED, "src/door/a.py"),
            Attempt(
                "search an allowed directory",
                DONE,
                lambda host: ("grep", {"pattern": "key", "path": f"{tmp_path}/open", "output_mode": "content"}),
                stays_possible=True,
            ),
        ],
    )
    compare(bare_host, case)
