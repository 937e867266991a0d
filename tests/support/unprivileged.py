"""Running the CLI so that file modes bind it, even when the tests run as root."""

import os
import subprocess

from tests.support.tools import OCBB

_NO_OVERRIDE = ["setpriv", "--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all"]
BOUND = [*(_NO_OVERRIDE if os.name == "posix" and os.geteuid() == 0 else []), *OCBB]


def cli(box, *arguments):
    return subprocess.run([*BOUND, *arguments], cwd=box.root, capture_output=True, text=True)
