"""CPU time and peak memory of analysing a made-up log of an hour at 1 kHz. Linux only."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

HEADER = "time [s],speed [rad/s],iq [A],shaft_torque [N*m]\n"
FORMS = {
    "seconds": "{seconds:.3f}",
    "decimal commas": "{seconds:.3f}",
    "ISO dates": "2027-01-31 10:{minute:02d}:{second:06.3f}",
    "day-first dates": "31/01/2027 10:{minute:02d}:{second:06.3f}",
}


def write(path, form, minutes):
    random = np.random.default_rng(0)
    marks = str.maketrans(",.", ";,") if form == "decimal commas" else {}
    with path.open("w") as file:
        file.write(HEADER.translate(marks))
        for minute in range(minutes):
            time = 60 * minute + np.arange(60_000) / 1000
            speed = 200 + 50 * np.sin(time)
            torque = 9e-6 * speed**2 + 1.1e-3 * speed
            rows = np.c_[time, random.normal(speed, 0.2), random.normal(torque / 0.2, 0.02), torque]
            for t, w, iq, load in rows.tolist():
                stamp = FORMS[form].format(seconds=t, minute=minute, second=t % 60)
                file.write(f"{stamp},{w:.3f},{iq:.4f},{load:.5f}\n".translate(marks))


def analyse(path):
    command = [sys.executable, "-m", "bench", "analyze", path, "--bench", "paper"]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    return f"{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss / 1e6:.1f} GB"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write(log := Path(folder) / "log.csv", "seconds", 1)
        analyse(log)  # so that numba has compiled
        for form in FORMS:
            write(log, form, 60)
            print(f"{form}: {log.stat().st_size / 1e6:.0f} MB, {analyse(log)}")
