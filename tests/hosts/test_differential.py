"""Whatever the host refuses or asks about without ocbb, it still does with ocbb."""

import pytest

from tests.support.differential import ASKED, DONE, REFUSED, SOURCE, Case, compare, read_file, run_command, write_file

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
}


@pytest.mark.parametrize("name", CASES)
def test_ocbb_is_no_looser_than_the_plain_host(bare_host, name):
    compare(bare_host, CASES[name])
