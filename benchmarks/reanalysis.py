"""`analyze` on long recordings with both diagnoses, as a whole process: time and peak memory."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.long_runs import Minute

# The peak in kB, from the process's own side. Linux only.
MEASURED = """
import atexit, sys
from bench.cli import main
peak = lambda: open("/proc/self/status").read().partition("VmHWM:")[2].split()[0]
atexit.register(lambda: print(peak(), file=sys.stderr))
main()
"""


def analyze(path):
    start = time.perf_counter()
    command = [sys.executable, "-c", MEASURED, "analyze", path, "--json"]
    done = subprocess.run(command, capture_output=True, check=True)
    result = json.loads(done.stdout)
    assert result["load"]["changes"] and result["thrust_loss"]["changes"]
    return time.perf_counter() - start, int(done.stderr) / 1e3


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for rate, hours in ((200, (1, 10)), (1000, (1,))):
            minute = Minute(folder, rate)
            for count in hours:
                seconds, megabytes = analyze(minute.write(folder / "long.h5", 60 * count))
                print(f"{count:2} h at {rate:4} Hz: {seconds:5.1f} s, {megabytes:.0f} MB at most")


if __name__ == "__main__":
    main()
