"""The bench file's form, beside the steps that lead to a calibrated bench."""

from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from bench.gui.session import Session
from bench.gui.setup.form import Form
from bench.gui.setup.guide import Guide
from bench.gui.widgets import column, heading, plain_tip, push_button, row, yielding
from bench.setup.bench_draft import Draft
from bench.upkeep.review import Review, review
from scenarios.errors import InputError

_KINDS = "Bench files (*.yaml *.yml)"
_PAUSE_MS = 400  # in typing, before an answer is judged


class BenchPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.draft = self._read(session.bench) or Draft()
        self.form, self.guide = Form(session, self.draft), Guide(session, self.draft)
        self.title = yielding(heading(), "Bench file")
        self.new = push_button("New real bench", "Start an empty form for hardware.")
        self.revert = push_button("Revert", "Show the chosen bench as it is saved.")
        self.save = push_button("Save", "Write the bench file, and use it.")
        self.save_as = push_button("Save as…", "Write a new bench file, and use it.")
        bar = row((self.title, 1), self.new, self.revert, self.save, self.save_as)
        body = row((self.form, 3), (self.guide, 2))
        self.setLayout(column(bar, (body, 1), margins=(8, 6, 8, 6)))

        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self.check)
        QTimer.singleShot(0, self, self.check)  # Not now: reading units may load Pint.
        self.new.clicked.connect(lambda: self._replace_with(None))
        self.revert.clicked.connect(lambda: self._replace_with(session.bench))
        self.save.clicked.connect(lambda: self._save(self.draft.file))
        self.save_as.clicked.connect(lambda: self._save(None))
        self.form.edited.connect(self._edited)
        self.guide.edited.connect(self._measured)
        session.bench_changed.connect(self._follow)
        session.busy_changed.connect(self._show_state)
        session.restyled.connect(self._restyle)
        self._show_state()

    @property
    def unsaved(self) -> bool:
        return self.draft.unsaved

    def check(self) -> Review:
        self._pause.stop()
        found = review(self.draft)
        self.form.show_review(found)
        self.guide.show_review(self.draft, found)
        self._show_state()
        return found

    def _edited(self) -> None:
        self._pause.start()
        self._show_state()
        self.guide.refresh()

    def _measured(self) -> None:
        self.form.turn_to(("thruster",))
        self._restyle()

    def _restyle(self) -> None:
        self.form.rebuild()
        self.check()

    def _show_state(self) -> None:
        draft, session = self.draft, self._session
        name = draft.file.name if draft.file else draft.source or "New real bench"
        notes = ["preset"] if draft.source and not draft.file else []
        notes += ["not saved"] if self.unsaved or not draft.source else []
        chosen = draft.source == session.bench
        notes += [] if chosen else [f"the window is using {Path(session.bench).name}"]
        self.title.setText(name + (f" ({'; '.join(notes)})" if notes else ""))
        self.title.setToolTip(plain_tip(draft.name))
        self.revert.setEnabled(self.unsaved or not chosen)
        # Saving chooses the bench.
        self.save_as.setEnabled(not session.busy)
        self.save.setEnabled(not session.busy and (self.unsaved or not chosen or not draft.file))

    def _read(self, source: str | None) -> Draft | None:
        try:
            return Draft(source)
        except InputError as error:
            self._session.notices.tell(f"The form cannot show this bench. {error}")
            return None

    def _show(self, source: str | None) -> None:
        if draft := self._read(source):
            self.draft = draft
            self.form.edit(draft)
            if source is None:
                self.form.turn_to(("drive", "address"))
        self.check()

    def _replace_with(self, source: str | None) -> None:
        if self.unsaved:
            text = "The bench form has changes that are not saved."
            self._session.notices.confirm(text, "Discard them", lambda: self._show(source))
        else:
            self._show(source)

    def _follow(self) -> None:
        source, notices = self._session.bench, self._session.notices
        if not self.unsaved:
            self._show(source)
            return
        if source != self.draft.source:
            notices.tell("The bench form keeps your unsaved changes. Save or revert them there.")
        else:
            try:
                self.draft.follow_file()
            except InputError as error:
                notices.tell(str(error))
        self._restyle()

    def _save(self, path: Path | None) -> None:
        self.form.insist = True
        if faults := self.check().faults:
            self.form.turn_to(faults[0])
            self._session.notices.tell("Not saved. Mend the fields that are marked ⚠ first.")
        elif path:
            self._write(path)
        else:
            name = self.draft.file or "bench.yaml"
            self._session.notices.choose_file("Save the bench", _KINDS, self._save, save_as=name)

    def _write(self, path: Path) -> None:
        session = self._session
        try:
            if session.busy:  # The file dialog may have been open since before the run.
                raise InputError("the bench is in use. Save once the run has ended")
            self.draft.save(path)
        except InputError as error:
            session.notices.tell(f"Not saved: {error}")
            return
        session.notices.note(f"Saved {path}")
        session.choose_bench(str(path))
