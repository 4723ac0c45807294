"""Runs the benchmarks, each in a process of its own: `python -m benchmarks [NAME...]`.

Without names it runs those of speed, in about 15 minutes. `all` adds the slow ones, of accuracy
and kills. Keep the machine idle. Without a display, Qt draws off screen.
"""

import os
import platform
import subprocess
import sys
from pathlib import Path

SPEED = (
    *("starting", "recording", "whole_bench", "plant", "spwvd", "reanalysis", "large_logs"),
    *("features", "campaign", "timing", "window"),
)
LONG = ("kills", "commissioning", "load_diagnosis", "thrust_loss_diagnosis")

names = SPEED + LONG if sys.argv[1:] == ["all"] else sys.argv[1:] or SPEED
if unknown := set(names) - {*SPEED, *LONG}:
    sys.exit(f"There is no benchmark {min(unknown)}. Choose among {', '.join(SPEED + LONG)}")
if sys.platform == "linux" and not os.environ.get("DISPLAY"):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
print(f"{platform.platform()}, Python {platform.python_version()}, {os.cpu_count()} cores")
failed = []
for name in names:
    print(f"\n== {name}", flush=True)
    command = [sys.executable, "-u", "-m", f"benchmarks.{name}"]
    failed += [name] * bool(subprocess.run(command, cwd=Path(__file__).parent.parent).returncode)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
