"""A run's notes, saved as they are typed."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QPlainTextEdit

from bench.gui.review.pane import Pane
from bench.gui.session import Session
from bench.gui.widgets import column, plain_label
from bench.recording.notes import read_notes, save_notes
from bench.viewing.stored import StoredView
from scenarios.errors import InputError

_PAUSE_MS = 400


class NotesPane(Pane):
    saved = Signal(object, str)  # the recording, and its notes

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.unsaved: dict[Path, str] = {}  # A text stays here until it is on disk.
        self._editing: Path | None = None
        self.about, self.editor = plain_label(wrap=True, selectable=True), QPlainTextEdit()
        self.editor.setTabChangesFocus(True)
        self.editor.setMinimumHeight(40)
        self.setLayout(column(self.about, (self.editor, 1)))
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self.save)
        self.editor.textChanged.connect(self._typed)

    def save(self) -> None:
        self._pause.stop()
        for file, text in list(self.unsaved.items()):
            try:
                save_notes(file, notes := replace(read_notes(file), text=text))
            except InputError as error:
                self.session.notices.tell(f"The notes are not saved yet. {error}")
                continue
            del self.unsaved[file]
            if isinstance(view := self.session.view, StoredView) and view.path == file:
                view.notes = replace(view.notes, text=notes.text)
            self.saved.emit(file, text)

    def hideEvent(self, event: QHideEvent) -> None:
        self.save()

    def _typed(self) -> None:
        if self._editing:
            self.unsaved[self._editing] = self.editor.toPlainText()
            self._pause.start()

    def _load(self) -> None:
        self.save()
        self._editing, file = None, self.file
        text, about = "", "Select one run to read or write its notes."
        if file:
            entry = self.entries[0]
            source = entry.analysed_from and f"Analysed from {entry.analysed_from}"
            trouble = entry.reason if entry.outcome else entry.error
            about = "\n".join(filter(None, (file.name, source, trouble[:300])))
            try:
                text = self.unsaved[file] if file in self.unsaved else read_notes(file).text
            except InputError as error:
                file, about = None, str(error)
        self.about.setText(about)
        self.editor.setPlainText(text)
        self.editor.setEnabled(file is not None)
        self.editor.setPlaceholderText(
            "Notes on this run. They are saved as you type." * bool(file)
        )
        self._editing = file
