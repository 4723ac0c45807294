import os
import subprocess
import sys

import pytest

# numba asks its cache or its compiler only for what this process has not used yet.
WATCHED = """
import sys
from pathlib import Path
from numba.core.dispatcher import Dispatcher
import bench
from bench.recording.records import Samples
from bench.running import Run

moving, late, compile = [], [], Dispatcher.compile
Dispatcher.compile = lambda self, sig: late.extend([self] * bool(moving)) or compile(self, sig)
watch = lambda records: moving.extend(r for r in records[-1:] if isinstance(r, Samples))
result = Run(bench.check("demo", method=sys.argv[1]), Path()).execute(watch)
assert moving and result.load["changes"] and result.thrust_loss["changes"]
assert not late, late
"""


@pytest.mark.parametrize("method", ["default", "paper"])
def test_nothing_is_compiled_once_the_shaft_turns(method, tmp_path):
    subprocess.run([sys.executable, "-c", WATCHED, method], cwd=tmp_path, check=True)


def test_compiling_is_announced_once_and_only_when_it_happens(tmp_path):
    (log := tmp_path / "log.csv").write_text(
        "time [s],speed [rpm],iq [A]\n" + "".join(f"{n / 100},1000,1\n" for n in range(100))
    )
    options = ["--bench", "reference", "--method", "paper"]
    command = [sys.executable, "-m", "bench", "analyze", log, *options]
    fresh = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    told = [subprocess.run(command, env=fresh, capture_output=True, check=True) for _ in range(2)]
    assert [each.stderr.count(b"Compiling") for each in told] == [1, 0]
