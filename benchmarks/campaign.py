"""Times a campaign of 100 simulated one-minute runs, as a whole process with its workers.

    python -m benchmarks.campaign [further options of the command]

Each run has both diagnoses and both kinds of fault. A short run first has numba compile.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SCENARIO = """parameters: {cruise: 0.4 m/s, loss: 30 %}
steps: [surge: $cruise, hold: 30 s, thrust_loss: $loss, hold: 15 s, fault: entanglement, hold: 15 s]
"""
CAMPAIGN = """scenario: minute.yaml
grid:
  cruise: {from: 0.3 m/s, to: 0.5 m/s, points: 5}
  loss: [10 %, 20 %, 30 %, 40 %]
seeds: 5
"""


def command(*words):
    words = [sys.executable, "-m", "bench", *words, "--json"]
    return json.loads(subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout)


def timed(title, *words):
    before, start = os.times(), time.perf_counter()
    result = command(*words)
    wall, after = time.perf_counter() - start, os.times()
    cpu = sum(after[2:4]) - sum(before[2:4])  # Windows does not count children.
    print(f"{title}: {wall:.1f} s, {cpu:.1f} s of CPU, {result['counts']}")


def main():
    with tempfile.TemporaryDirectory() as name:
        (scenario := Path(name, "minute.yaml")).write_text(SCENARIO)
        (campaign := Path(name, "hundred.yaml")).write_text(CAMPAIGN)
        command("run", scenario, "--out", name)
        words = "campaign", campaign, "--out", name, *sys.argv[1:]
        timed(f"100 simulated one-minute runs on {os.cpu_count()} cores", *words)
        timed("The same command again, with nothing left to run", *words)


if __name__ == "__main__":
    main()
