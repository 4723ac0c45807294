"""The window: a frame's cost, opening an hour, the drive loop beside it, and its memory.

Run it on a screen, or under `xvfb-run`. Arguments choose among frame, opening, ticks and memory,
the last for Linux only.
"""

import gc
import os
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

import bench
from bench.emulators import served
from bench.gui.window import MainWindow
from bench.running import Run
from bench.viewing.live import LiveView
from bench.viewing.stored import StoredView
from benchmarks.long_runs import Minute

FRAMES = 100


def wait(condition):
    while not condition():
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        time.sleep(0.002)


def timed_frames(step, count):
    costs = []
    for number in range(count):
        start = time.perf_counter()
        step(number)
        QApplication.processEvents()
        costs.append(1e3 * (time.perf_counter() - start))
    return np.median(costs), np.quantile(costs, 0.95)


def frame(window, folder):
    minute, session, plots = Minute(folder, 1000), window.session, window.pages.made["Plots"]
    for minutes in (1, 60):
        for span in ("Whole run", "Last 10 s"):
            session.show(view := LiveView(minute.plan))
            view.add(minute.streams)
            for number in range(minutes):
                view.add(minute.part(60 * number, 60 * number + 60))
            plots.span.setCurrentText(span)

            def step(number, view=view, start=60 * minutes):
                view.add(minute.part(start + number / 20, start + (number + 1) / 20))
                session.advanced.emit()

            median, late = timed_frames(step, FRAMES)
            curves = sum(len(panel.items) for panel in plots.stack.panels)
            print(
                f"frame of {curves} curves after {minutes} min at 1 kHz, {span.lower()}: "
                f"median {median:.1f} ms, 95 % within {late:.1f} ms"
            )
    plots.span.setCurrentText("Whole run")

    peer = pg.PlotWidget()
    peer.resize(plots.stack.size())
    peer.setDownsampling(auto=True, mode="peak")
    peer.setClipToView(True)
    peer.show()
    x, y = np.arange(3_600_000) / 1e3, np.random.default_rng(0).random(3_600_000, np.float32)
    items = [peer.plot() for _ in range(8)]
    median, _ = timed_frames(lambda _: [c.setData(x, y + n) for n, c in enumerate(items)], 10)
    print(f"  pyqtgraph's own downsampling, 8 curves of an hour: median {median:.0f} ms")
    peer.close()


def opening(window, folder):
    for rate in (200, 1000):
        path = Minute(folder, rate).write(folder / f"hour{rate}.h5", 60)
        start = time.perf_counter()
        window.open(path)
        wait(lambda path=path: window.session.view and window.session.view.path == path)
        QApplication.processEvents()
        took, size = time.perf_counter() - start, path.stat().st_size / 1e6
        print(f"an hour at {rate} Hz ({size:.0f} MB) is opened and drawn in {took:.2f} s")


def ticks(window, folder):
    (scenario := folder / "ticks.yaml").write_text("steps: [surge: 0.4 m/s, hold: 20 s]")
    plan, session = bench.check(scenario), window.session

    def share(result):
        assert result.outcome == "passed", result.reason
        with h5py.File(result.file) as file:
            return np.count_nonzero(file["drive/time"][:] < 20) / (20 * 200)

    headless = share(Run(plan, folder, realtime=True).execute())
    with served(plan.bench, 0) as emulators:
        wired = replace(plan, bench=emulators)
        session.conduct(emulators, "", lambda conductor: conductor.run(wired))
        wait(lambda: not session.busy)
    shown = share(session.result)
    print(
        f"200 Hz drive loop: {100 * headless:.2f} % of its ticks headless, {100 * shown:.2f} % "
        f"with the window, ratio {100 * shown / headless:.2f} %"
    )


def memory(window, folder):
    def megabytes():
        gc.collect()
        resident = Path("/proc/self/status").read_text().partition("VmRSS:")[2].split()[0]
        return f"{int(resident) / 1e3:.0f}"

    def run(steps):
        (scenario := folder / "memory.yaml").write_text(f"steps: [surge: 0.4 m/s, {steps}]")
        window.open(scenario)
        window.header.run.click()
        wait(lambda: isinstance(session.view, LiveView))

    session, sizes = window.session, []
    window.header.pace.setCurrentText("Fastest")
    for number in range(1, 201):
        run("hold: 2 s")
        window.pages.turn_to(window.pages.titles[number % 4])
        wait(lambda: isinstance(session.view, StoredView) and not session.jobs)
        sizes += [f"{megabytes()} MB after {number}"] * (number in (10, 50, 100, 200))
    print(f"memory over 200 runs: {', '.join(sizes)}")
    run("hold: 8 h")
    sizes = []
    for hours in (1, 2, 4, 6, 8):
        wait(lambda hours=hours: session.view.end >= 3600 * hours - 10)
        sizes.append(f"{megabytes()} MB after {hours} h")
    print(f"memory over 8 simulated hours: {', '.join(sizes)}")
    wait(lambda: not session.busy and not session.jobs)


def main(names):
    app = QApplication.instance() or QApplication([])
    app.setStyle("Fusion")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["THRUSTERBENCH_STATE"] = folder
        window = MainWindow(Path(folder))
        window.resize(1366, 768)
        window.show()
        for part in (frame, opening, ticks, memory):
            if part.__name__ in names or not names:
                part(window, Path(folder))
        window.close()


if __name__ == "__main__":
    main(sys.argv[1:])
