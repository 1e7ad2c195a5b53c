"""The process that cleans up after ours."""

import subprocess
import sys


def test_python_does_not_warn_that_the_guard_outlives_it():
    script = "from optlearn.base.processes import guard; guard.start()"
    ended = subprocess.run([sys.executable, "-X", "dev", "-c", script], capture_output=True)
    assert (ended.returncode, ended.stderr) == (0, b"")
