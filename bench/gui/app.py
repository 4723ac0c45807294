"""Starts Qt and shows the window."""

import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QApplication

from bench.gui.jobs import explain
from bench.gui.log import start_log
from bench.gui.window import MainWindow
from bench.interrupts import stop_on_signals


def show(
    recording: Path | None, out: Path, seed: int, demo: bool, diagnosers: Sequence[str]
) -> int:
    app = QApplication.instance() or QApplication(["thrusterbench"])
    QApplication.setStyle("Fusion")  # It follows the system's light or dark theme everywhere.
    start_log()
    window = MainWindow(out, seed)
    window.session.diagnosers = diagnosers
    sys.excepthook = lambda _, error, __: window.session.notices.tell(explain(error))
    window.show()
    if demo:
        window.run_demo()
    elif recording:
        window.open(recording)
    # The window's timer lets Python see signals while Qt's loop runs.
    with stop_on_signals(lambda _: window.close()):
        return app.exec()
