"""A small process that outlives its parent just long enough to end one browser and delete its folder.

agent-browser detaches itself, and so would survive a worker that is killed. This waits for its own input to close,
which happens however the parent ends.
"""

import contextlib
import os
import shutil
import sys
import time

MARK = "AGENT_BROWSER_SOCKET_DIR"


def end_processes(folder: str) -> None:
    """End what was started for this folder, and nothing else."""
    import psutil

    # Chrome overwrites its environment, but its command line names the profile.
    profile = f"--user-data-dir={folder}{os.sep}"
    deadline = time.monotonic() + 20
    while time.monotonic() < deadline:
        found = set()
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if profile in " ".join(process.cmdline()) or process.environ().get(MARK) == folder:
                    found |= {process, *process.children()}
        if not found:
            return
        for process in found:
            with contextlib.suppress(psutil.Error):
                process.kill()
        time.sleep(0.02)


if __name__ == "__main__":
    sys.stdin.buffer.read()
    end_processes(sys.argv[1])
    shutil.rmtree(sys.argv[1], ignore_errors=True)
