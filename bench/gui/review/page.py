"""The Runs page: the list, what can be done with the selected runs, and the tabs under it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QLineEdit,
    QMenu,
    QPushButton,
    QSplitter,
    QTabWidget,
    QWidget,
)

from bench.analysis.follower import recover
from bench.analysis.result import Result
from bench.gui.jobs import Job
from bench.gui.review import exporting
from bench.gui.review.again import AgainPane
from bench.gui.review.labels import LabelsPane
from bench.gui.review.notes import NotesPane
from bench.gui.review.opening import open_file
from bench.gui.review.overlay import OverlayPane
from bench.gui.review.table import RunTable
from bench.gui.session import Session
from bench.gui.widgets import column, elided, plain_label, plain_tip, row
from bench.recording.catalogue import Entry, list_runs
from bench.recording.keeping import keep
from bench.viewing.stored import StoredView


class ReviewPage(QWidget):
    opened = Signal()  # a run of the list is now on show

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.folder = session, session.out
        self._listing: Job | None = None
        self._stale = False
        self._wanted: Path | None = None  # to be selected once it is listed
        self._kept_log: Path | None = None
        self.table, self.search = RunTable(), QLineEdit(clearButtonEnabled=True)
        self.search.setPlaceholderText("Search names, outcomes, verdicts and notes")
        self.open, self.export = QPushButton("Open"), QPushButton("Export")
        self.open.setToolTip("Show the selected run in the plots (Enter, or a double click)")
        self.keep_log, self.choose_folder = QPushButton("Keep the open log"), QPushButton("Folder…")
        self.keep_log.setToolTip("Add it to this folder as a recording, for notes and labels")
        self.count = plain_label()
        self.export.setMenu(menu := QMenu(self))
        self.exports = {
            suffix: menu.addAction(f"{title}…", partial(self._export, suffix))
            for suffix, title in exporting.FORMATS.items()
        }
        self.notes, self.labels = NotesPane(session), LabelsPane(session)
        self.overlay, self.again = OverlayPane(session), AgainPane(session, self._keep)
        self._panes = {
            "Notes": self.notes,
            "Fault labels": self.labels,
            "Overlay": self.overlay,
            "Analyse again": self.again,
        }
        self.tabs = QTabWidget()
        self._arrange()
        self._connect()
        self._follow_selection()
        self._offer_keeping()

    @property
    def unsaved(self) -> bool:
        """Whether there are notes that cannot be written. Asking tries again."""
        self.notes.save()
        return bool(self.notes.unsaved)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def show_folder(self, folder: Path) -> None:
        self.folder = folder
        self.table.set_entries([])
        self.refresh()

    def refresh(self) -> None:
        self._stale = self._listing in self._session.jobs
        if self._stale:
            return
        folder, idle = self.folder, not self._session.busy

        def work(job: Job) -> tuple[list[Result], list[Entry]]:
            recovered = []
            for result in recover(folder) if idle else ():
                recovered.append(result)
                job.progress("Recovering interrupted runs")
            return recovered, list_runs(folder, job.progress)

        self._listing = self._session.start_job("Listing the runs", work, self._listed)

    def _listed(self, found: tuple[list[Result], list[Entry]]) -> None:
        recovered, entries = found
        if failures := [str(result.reason) for result in recovered if not result.file]:
            self._session.notices.tell("\n".join(failures))
        elif names := [result.file.name for result in recovered if result.file]:
            self._session.notices.note(f"Recovered after an interruption: {', '.join(names)}")
        if self._stale:
            return
        self.table.set_entries(entries)
        if self._wanted:
            self.search.clear()
            self.table.select([self._wanted])
        elif self.table.rows and not self.table.selected:
            self.table.select([self.table.rows[0].file])
        self._wanted = None
        self._follow_selection()

    def _arrange(self) -> None:
        bar = row(
            self.open, self.export, self.keep_log, (self.search, 1), self.count, self.choose_folder
        )
        for title, pane in self._panes.items():
            self.tabs.addTab(pane, title)
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(self.table)
        splitter.addWidget(self.tabs)
        splitter.setSizes([3600, 6400])
        self.setLayout(column(bar, (splitter, 1), margins=(6, 6, 6, 4)))

    def _connect(self) -> None:
        session = self._session
        self.search.textChanged.connect(self.table.search)
        self.table.chosen.connect(self._follow_selection)
        self.table.doubleClicked.connect(self.open.click)
        self.table.enter_pressed.connect(self.open.click)
        self.open.clicked.connect(
            lambda: open_file(session, self.table.selected[0].file, self.opened.emit)
        )
        self.choose_folder.clicked.connect(
            lambda: session.notices.choose_folder("Folder of recordings", self.show_folder)
        )
        self.keep_log.clicked.connect(self._keep_log)
        self.notes.saved.connect(self._noted)
        session.ended.connect(self.refresh)
        session.shown.connect(self._offer_keeping)
        session.ticked.connect(self._catch_up)

    def _catch_up(self) -> None:
        if self._stale:
            self.refresh()

    def _follow_selection(self) -> None:
        table, selected = self.table, self.table.selected
        self.open.setEnabled(len(selected) == 1)
        self.export.setEnabled(bool(selected))
        for suffix, action in self.exports.items():
            action.setEnabled(len(selected) == 1 or suffix == exporting.REPORT)
        total = len(table.entries)
        shown = f"{len(table.rows)} of " * (len(table.rows) < total)
        place = elided(self.count, self.folder.resolve().name or str(self.folder), 180)
        self.count.setText(f"{shown}{total or 'No'} run{'s' * (total != 1)} in {place}")
        self.count.setToolTip(plain_tip(str(self.folder.resolve())))
        for pane in self._panes.values():
            pane.choose(selected)

    def _noted(self, file: Path, text: str) -> None:
        self.table.set_notes(file, text)
        self._stale |= self._listing in self._session.jobs  # It may have read the older notes.

    def _export(self, suffix: str) -> None:
        self.notes.save()
        exporting.export(self._session, [entry.file for entry in self.table.selected], suffix)

    def _open_log(self) -> Path | None:
        view = self._session.view
        is_log = isinstance(view, StoredView) and view.path.parent == self._session.scratch
        return view.path if view and is_log and view.path != self._kept_log else None

    def _offer_keeping(self) -> None:
        self.keep_log.setVisible(self._open_log() is not None)

    def _keep_log(self) -> None:
        def kept(file: Path) -> None:
            self._kept_log = log
            self._offer_keeping()
            if self._session.view and self._session.view.path == log:
                open_file(self._session, file)  # so that the plots show later corrections

        if log := self._open_log():
            self._keep(log, log.stem, kept)

    def _keep(self, temporary: Path, name: str, then: Callable[[Path], object]) -> None:
        def kept(file: Path) -> None:
            self._session.notices.note(f"Kept as {file}")
            self._wanted = file
            self.refresh()
            then(file)

        folder = self.folder
        self._session.start_job(f"Keeping {name}", lambda _: keep(temporary, folder, name), kept)
