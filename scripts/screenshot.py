"""Make the README's picture again: `python scripts/screenshot.py`.

With a folder as its argument, it puts every view there instead, at two sizes and in both themes.
"""

import contextlib
import os
import sys
import tempfile
import time
from pathlib import Path

from PySide6.QtCore import QEvent
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from bench.gui.window import MainWindow

README_PICTURE = Path(__file__).resolve().parent.parent / "docs" / "window.png"


def wait(condition, at_least=0.0):
    end = time.monotonic() + at_least
    while not condition() or time.monotonic() < end:
        QApplication.processEvents()
        # Outside a real event loop, Qt leaves replaced widgets on the screen.
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        time.sleep(0.005)


def dark_palette():
    palette = QPalette(QColor("#3a3a3a"), QColor("#323232"))
    palette.setColor(QPalette.ColorRole.Base, QColor("#1f1f1f"))
    palette.setColor(QPalette.ColorRole.AlternateBase, QColor("#292929"))
    palette.setColor(QPalette.ColorRole.PlaceholderText, QColor("#909090"))
    palette.setColor(QPalette.ColorGroup.Disabled, QPalette.ColorRole.ButtonText, QColor("#808080"))
    return palette


def every_view(window, folder):
    folder.mkdir(parents=True, exist_ok=True)
    docks = list(window.docks.values())
    for theme, palette in (("light", app.palette()), ("dark", dark_palette())):
        app.setPalette(palette)
        for width, height in ((1366, 700), (1920, 1010)):  # less a title bar and a task bar
            window.resize(width, height)
            for number, title in enumerate(window.pages.titles):
                window.pages.turn_to(title)
                docks[number % len(docks)].raise_()
                for _ in range(2):  # A page draws after its job has ended.
                    wait(lambda: not window.session.jobs, 0.5)
                window.grab().save(str(folder / f"{theme}-{width}-{title.replace(' ', '')}.png"))


if not os.environ.get("DISPLAY"):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
target = Path(sys.argv[1]).resolve() if sys.argv[1:] else None
app = QApplication([])
app.setStyle("Fusion")
with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
    os.environ["THRUSTERBENCH_STATE"] = scratch
    window = MainWindow(Path("recordings"))
    session = window.session
    window.resize(1366, 768)
    window.show()
    window.header.pace.setCurrentText("20 times")
    window.header.run.click()
    wait(lambda: session.view and session.view.end > 135)
    window.header.pace.setCurrentText("5 times")
    wait(lambda: session.view.end > 152)
    window.grab().save(str(target.with_suffix(".png") if target else README_PICTURE))
    wait(lambda: not session.busy and not session.jobs)
    if target:
        every_view(window, target)
    window.close()
