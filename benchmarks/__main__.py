"""`make bench`: the search, service, edit and token benchmarks, or those that are named."""

import subprocess
import sys

for name in sys.argv[1:] or ("tokens", "edits", "search", "service", "hosts"):
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
