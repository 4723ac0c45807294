"""Each command on a small and a large input: as a whole process, and from Python once loaded."""

import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import bench
from bench.recording.catalogue import list_runs
from benchmarks.long_runs import Minute

EXAMPLE = "examples.torque_ratio:TorqueRatio"


def read_drive(file):
    with bench.open_recording(file) as recording:
        recording.read("drive")


def features(run, training, scenario, folder):
    """By name: the command line, and the same from Python."""
    return {
        "check": (f"check {scenario}", lambda: bench.check(scenario)),
        "analyze": (f"analyze {run}", lambda: bench.analyze(run)),
        "analyze --out": (f"analyze {run} --out new", lambda: bench.analyze(run, out="new")),
        "analyze --diagnoser": (
            f"analyze {run} --diagnoser {EXAMPLE}",
            lambda: bench.analyze(run, diagnosers=[EXAMPLE]),
        ),
        "calibrate": (
            f"calibrate {training} --out model.h5",
            lambda: bench.calibrate(training, out="model.h5"),
        ),
        "report": (f"report {run} --out r.html", lambda: bench.report(run, out="r.html")),
        "export .csv": (f"export {run} --out r.csv", lambda: bench.export(run, out="r.csv")),
        "export .mat": (f"export {run} --out r.mat", lambda: bench.export(run, out="r.mat")),
        "list": (f"list {folder}", lambda: list_runs(Path(folder))),
        "read /drive": (None, lambda: read_drive(run)),
    }


def prepare():
    """Small: a minute's run, 8 steps, 1 run listed. Large: an hour, 10,000 steps, 1000 runs."""
    shutil.copytree(Path(__file__).parent.parent / "examples", "examples")
    minute = Minute(Path(), 200)
    steps = "".join(f"  - speed: {900 + n % 997} rpm\n  - hold: {n + 1} ms\n" for n in range(5000))
    Path("long.yaml").write_text(f"steps:\n{steps}")
    minute.write(Path("minute.h5"), 1), minute.write(Path("hour.h5"), 60)
    for folder, count in (("one", 1), ("many", 1000)):
        Path(folder).mkdir()
        for number in range(count):
            shutil.copy("minute.h5", f"{folder}/{number}.h5")
    bench.run("healthy_calibration", out="healthy")
    for name in ("load_training", "thrust_loss_training"):
        bench.run(name, out="training")
    return (
        features("minute.h5", "healthy", "entanglement", "one"),
        features("hour.h5", "training", "long.yaml", "many"),
    )


def timed(work, *arguments, **options):
    start = time.perf_counter()
    work(*arguments, **options)
    return f"{time.perf_counter() - start:8.2f}"


def main():
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        small, large = prepare()
        print(f"{'seconds':20}   small: CLI  Python   large: CLI  Python")
        for name in small:
            small[name][1]()
            cells = []
            for line, call in (small[name], large[name]):
                command = [sys.executable, "-m", "bench", *(line or "").split()]
                quietly = {"stdout": subprocess.DEVNULL, "check": True}
                whole = timed(subprocess.run, command, **quietly) if line else ""
                cells.append(f"{whole:>13}{timed(call)}")
            print(f"{name:20}{''.join(cells)}")


if __name__ == "__main__":
    main()
