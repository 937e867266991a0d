"""The start of every `ocbb` command. It tries the shared service before it loads anything that is slow to import."""

import os
import sys

from ocbb.relay import address, client


def main() -> None:
    try:
        code = client.run(sys.argv[1:], _start_service)
    except KeyboardInterrupt:
        code = 130
    if code is not None:
        os._exit(code)  # the output is flushed, and Python's own clean-up would take longer than the search did
    from ocbb.cli.main import main as run_here

    run_here()


def _start_service(place: address.Address) -> None:
    from ocbb import config, invocation
    from ocbb.serve.shared import control

    if config.load(invocation.cwd())[0].service:
        control.start_unless_failing(place)
