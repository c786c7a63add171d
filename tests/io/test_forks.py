import subprocess
import sys

import pytest

FORKED_BEFORE_THE_IMPORT = """
import os, signal
import polars as pl

pl.read_csv(b"a,b\\n1,2\\n1,3\\n").lazy().group_by("a").len().collect()
if os.fork():
    os.wait()
else:
    signal.alarm(60)
    from sklearn_hier.io import _forks, read_labels

    _forks._PATIENCE = 0.5
    try:
        read_labels("run")
    except RuntimeError as error:
        print(error, flush=True)
    os._exit(0)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_fork_before_the_package_is_imported_does_not_hang(write):
    write("run", "id,label\nd1,cat\n")
    arguments = [sys.executable, "-c", FORKED_BEFORE_THE_IMPORT]
    assert "do not survive a fork" in subprocess.check_output(arguments, text=True)
