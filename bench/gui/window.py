"""The main window: the header over the docks and pages, its menus, and its closing."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QSize, Qt, QUrl
from PySide6.QtGui import (
    QCloseEvent,
    QDesktopServices,
    QDragEnterEvent,
    QDropEvent,
    QKeySequence,
)
from PySide6.QtWidgets import QDockWidget, QMainWindow, QMenu, QTabWidget

from bench.gui.activity import Activity
from bench.gui.header import Header
from bench.gui.log import log_path
from bench.gui.look import tint_again
from bench.gui.manual import ManualPanel
from bench.gui.pages import Pages, lazily
from bench.gui.plots.page import PlotsPage
from bench.gui.review.opening import open_file
from bench.gui.scenarios.desk import ScenarioDesk
from bench.gui.scenarios.progress import ProgressPanel
from bench.gui.session import Session
from bench.gui.stopping import Stopping
from bench.gui.widgets import column, holder, plain_title
from bench.version import VERSION
from bench.viewing.live import LiveView
from bench.viewing.stored import StoredView
from scenarios.document import match_word, parse_yaml, read_text
from scenarios.errors import InputError

_KINDS = "Recordings, logs, scenarios and benches (*.h5 *.csv *.xlsx *.txt *.yaml *.yml);;All (*)"
_RUN_PAGES = ("Plots", "Load", "Thrust loss", "Scope")


class MainWindow(QMainWindow):
    def __init__(self, out: Path, seed: int = 0) -> None:
        super().__init__()
        self.session = session = Session(out, seed)
        self._closing = self._discarding = self._succeeding = False
        self.header, self.desk = Header(session), ScenarioDesk(session)
        self.manual, self.progress = ManualPanel(session), ProgressPanel(session)
        self.pages = Pages(
            {
                "Plots": partial(PlotsPage, session),
                "Load": lazily(session, "explain.load", "LoadPage"),
                "Thrust loss": lazily(session, "explain.thrust_loss", "ThrustLossPage"),
                "Scope": lazily(session, "explain.scope", "ScopePage"),
                "Scenario": self.desk.editor_page,
                "Bench": lazily(session, "setup.page", "BenchPage"),
                "Runs": lazily(session, "review.page", "ReviewPage"),
            }
        )
        self.activity = Activity(session)
        self._stopping = Stopping(session, self.header.stop, self)
        self._arrange()
        self._add_menus()
        self._connect()
        self._restore()

    def run_demo(self) -> None:
        self.desk.open("demo")
        self.desk.run()

    def open(self, path: Path) -> None:
        """Any file that a user brings."""
        if path.suffix.lower() not in (".yaml", ".yml"):
            open_file(self.session, path, self._leave_list)
        elif _is_bench(path):
            self.session.choose_bench(str(path))
        else:
            self.desk.open(str(path))
            self.pages.turn_to("Scenario")

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        self.open(Path(next(u.toLocalFile() for u in event.mimeData().urls() if u.isLocalFile())))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            tint_again(self)
            self.session.restyled.emit()
        super().changeEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        """The bench stops at once. The window stays until that is confirmed and all is saved."""
        session = self.session
        unsaved = ["scenario"] * self.desk.unsaved
        for title, name in (("Bench", "bench file"), ("Runs", "notes")):
            unsaved += [name] * (title in self.pages.made and self.pages.made[title].unsaved)
        session.stop()
        self._closing = session.busy
        if session.busy:
            event.ignore()
        elif unsaved and not self._discarding:
            text = f"Changes to the {' and the '.join(unsaved)} are not saved."
            session.notices.confirm(text, "Discard and close", self._discard)
            event.ignore()
        else:
            session.settings.setValue("geometry", self.saveGeometry())
            session.settings.setValue("docks", self._docked.saveState())
            session.settings.setValue("pace", self.header.pace.currentText())
            session.close()

    def _arrange(self) -> None:
        self.setWindowTitle("thrusterbench")
        self.setAcceptDrops(True)
        self.setStatusBar(self.activity)
        # The docks have a window of their own, so that none can cover or move the header.
        self._docked = docked = QMainWindow()
        docked.setCentralWidget(self.pages)
        docked.setTabPosition(Qt.DockWidgetArea.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        panels = {"Scenarios": self.desk.library, "Progress": self.progress, "Manual": self.manual}
        self.docks = {title: QDockWidget(title) for title in panels}
        for title, dock in self.docks.items():
            dock.setObjectName(title)
            dock.setWidget(panels[title])
            docked.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, dock)
            if title != "Scenarios":
                docked.tabifyDockWidget(self.docks["Scenarios"], dock)
        self.docks["Scenarios"].raise_()
        docked.resizeDocks([self.docks["Scenarios"]], [290], Qt.Orientation.Horizontal)
        parts = self.header, self.session.notices, (docked, 1)
        self.setCentralWidget(holder(column(*parts, margins=(6, 4, 6, 0), spacing=4)))

    def _add_menus(self) -> None:
        def add(menu: QMenu, text: str, keys: str, act: Callable[[], object]) -> None:
            menu.addAction(text, QKeySequence(keys), act)

        notices, bar = self.session.notices, self.menuBar()
        file, run, view, helps = map(bar.addMenu, ("&File", "&Run", "&View", "&Help"))
        add(file, "&Open…", "Ctrl+O", partial(notices.choose_file, "Open", _KINDS, self.open))
        add(file, "&Save", "Ctrl+S", self._save)
        add(file, "&Quit", "Ctrl+Q", self.close)
        add(run, "&Run", "F5", self.header.run.click)
        add(run, "&Manual control", "F6", partial(self._raise, "Manual"))
        run.addAction("&Stop\tEsc", self.session.stop)
        for number, title in enumerate(self.pages.titles, 1):
            add(view, title, f"Ctrl+{number}", partial(self.pages.turn_to, title))
        view.addSeparator()
        view.addActions([dock.toggleViewAction() for dock in self.docks.values()])
        add(view, "&Reset the layout", "", lambda: self._docked.restoreState(self._first_layout))
        log = QUrl.fromLocalFile(str(log_path().parent))
        add(helps, "Show the &log's folder", "", partial(QDesktopServices.openUrl, log))
        add(helps, "&Version", "", partial(notices.note, f"thrusterbench {VERSION}"))

    def _connect(self) -> None:
        self.header.run.clicked.connect(self.desk.run)
        self.desk.changed.connect(self._name_run)
        self.desk.edit_requested.connect(partial(self.pages.turn_to, "Scenario"))
        self.session.shown.connect(self._follow)
        self.pages.added.connect(self._connect_page)
        self.manual.start.pressed.connect(self.pages.make_all)
        self.session.busy_changed.connect(self._after_work)
        self._name_run()

    def _restore(self) -> None:
        settings, self._first_layout = self.session.settings, self._docked.saveState()
        self.resize(self.screen().availableSize().boundedTo(QSize(1500, 900)))
        self.restoreGeometry(settings.value("geometry", QByteArray()))  # type: ignore[arg-type]
        self._docked.restoreState(settings.value("docks", QByteArray()))  # type: ignore[arg-type]
        self.header.pace.setCurrentText(str(settings.value("pace", "5 times")))

    def _name_run(self) -> None:
        self.header.run.setText(f"▶ {plain_title(self.desk.run_title[:48])}")

    def _save(self) -> None:
        if self.pages.title == "Bench":
            self.pages.made["Bench"].save.click()
        else:
            self.desk.save()

    def _connect_page(self, title: str) -> None:
        if title == "Runs":
            self.pages.made[title].opened.connect(self._leave_list)

    def _leave_list(self) -> None:
        if self.pages.title == "Runs":
            self.pages.turn_to("Plots")

    def _raise(self, title: str) -> None:
        self.docks[title].show()
        self.docks[title].raise_()

    def _follow(self) -> None:
        if (view := self.session.view) is None or self._succeeding:
            return
        # The Bench page leads through its own runs, and the Runs page shows what it corrects.
        if self.pages.title not in (*_RUN_PAGES, "Bench" if isinstance(view, LiveView) else "Runs"):
            self.pages.turn_to("Plots")
        if isinstance(view, LiveView):
            self.header.show_run(view.plan)
            self.docks["Manual" if view.plan.scenario.is_manual else "Progress"].raise_()

    def _after_work(self) -> None:
        session, result = self.session, self.session.result
        if session.busy:
            return
        live = session.view if isinstance(session.view, LiveView) else None
        # A run that has begun and has no result has failed, with the bench in an unknown state.
        in_doubt = (result.unconfirmed or not result.file) if result else live and live.events
        if self._closing and not in_doubt:
            self.close()
        elif live and result and result.file:
            self._succeed(live, result.file)
        self._closing = False

    def _succeed(self, live: LiveView, file: Path) -> None:
        """The recording takes the live view's place, since it has every sample."""

        def show(stored: StoredView) -> None:
            if self.session.view is not live or self.session.busy:
                stored.close()
                return
            self._succeeding = True
            self.session.show(stored)
            self._succeeding = False

        if file.exists():
            self.session.start_job("Opening the recording", lambda _: StoredView(file), show)

    def _discard(self) -> None:
        self._discarding = True
        self.close()
        self._discarding = False


def _is_bench(path: Path) -> bool:
    try:
        keys = parse_yaml(read_text(path), str(path)).entries()
    except InputError:
        return False  # The editor shows what is wrong.
    return bool(match_word("thruster", keys) or match_word("drive", keys))
