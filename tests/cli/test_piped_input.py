"""Whether `ocbb grep` searches its standard input or the directory, as shells and agents really start it."""

import os
import shlex
import socket
import subprocess

import psutil
import pytest

from tests.support.opencode import wait_for
from tests.support.tools import OCBB

GREP = shlex.join([*OCBB, "grep"])


@pytest.fixture(autouse=True)
def _file(box):
    box.write("a.txt", "needle in a file\n")


def shell(box, script, program="bash", **options):
    options.setdefault("stdin", None if "input" in options else subprocess.DEVNULL)
    done = subprocess.run([program, "-c", script], cwd=box.root, capture_output=True, text=True, **options)
    return done.returncode, done.stdout


def test_piped_lines_are_searched_with_the_same_options(box):
    assert shell(box, f"printf 'a\\nNeedle\\nneedles\\nb\\n' | {GREP} -nSw -B1 needle") == (0, "1-a\n2:Needle\n")
    assert shell(box, f"{GREP} -vc absent < a.txt") == (0, "1\n")
    assert shell(box, f"{GREP} needle", input="needle piped\n") == (0, "needle piped\n")
    assert shell(box, f"echo needle | {GREP} -l needle .") == (0, "a.txt\n")
    assert shell(box, f"echo x | {GREP} '('") == (2, "")
    assert shell(box, f"echo x | {GREP} 'a\\|b' 2>&1")[1].endswith("write a|b.\n")


@pytest.mark.parametrize("script", ["{} needle <(echo needle)", "echo needle | {} needle /dev/stdin"])
def test_a_pipe_given_as_a_path_is_not_called_missing(box, script):
    code, message = shell(box, script.format(GREP) + " 2>&1")
    assert code == 2 and "is a pipe, not a file" in message


def test_a_closed_standard_output_is_named(box):
    code, message = shell(box, f"{GREP} needle 2>&1 >&-")
    assert code == 2 and "Standard output is closed" in message


@pytest.mark.parametrize("program", ["bash", "zsh", "sh"])
def test_an_empty_pipeline_has_no_matches(box, program):
    assert shell(box, f"true | {GREP} needle", program) == (1, "")


@pytest.mark.parametrize(
    ("program", "last"), [("bash", "{}"), ("zsh", "{}"), ("bash", "timeout 200 {}"), ("bash", "({}; true)")]
)
def test_a_slow_pipeline_is_waited_for(box, program, last):
    """The first command writes nothing until ripgrep has started."""
    script = f"cat | {last.format(f'{GREP} needle')}"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([program, "-c", script], cwd=box.root, text=True, **pipes) as child:
        wait_for(lambda: "rg" in [other.name() for other in psutil.Process(child.pid).children(recursive=True)])
        assert child.communicate("late needle\n")[0] == "late needle\n"


@pytest.mark.parametrize("kind", ["pipe", "socket"])
@pytest.mark.parametrize("script", ["{}", "cd . && {}; true"])
def test_an_agents_open_input_is_not_waited_for(box, kind, script):
    ends = os.pipe() if kind == "pipe" else [end.detach() for end in socket.socketpair()]
    try:
        assert shell(box, script.format(f"{GREP} -l needle"), stdin=ends[0]) == (0, "a.txt\n")
    finally:
        for end in ends:
            os.close(end)


def test_an_agents_empty_input_is_not_searched(box):
    assert shell(box, f"{GREP} -l needle; true", input="") == (0, "a.txt\n")
    assert shell(box, f"{GREP} -l needle -", input="") == (1, "")


def test_the_commands_of_a_shell_that_reads_them_from_a_pipe_are_left_to_it(box):
    script = f"{GREP} -l needle\necho needle | ({GREP} needle; true)\necho done\n"
    done = subprocess.run(["bash"], cwd=box.root, input=script, capture_output=True, text=True)
    assert done.stdout == "a.txt\nneedle\ndone\n"


def test_without_proc_a_shells_pipe_is_judged_by_what_comes(box):
    """As on macOS and Windows."""
    code = (
        "from ocbb import piped_input as p; p._maker_by_proc = lambda _: p._maker_by_parent(); print(p.examine().name)"
    )
    ask = shlex.join([OCBB[0], "-c", code])
    assert shell(box, f"{ask} <<< x; : > empty; {ask} < empty; true") == (0, "PIPED\nEMPTY\n")
