"""Corrects the fault labels that were made by hand."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import (
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QPushButton,
)

from bench.gui.review.opening import open_file
from bench.gui.review.pane import Pane, TextTable, beside
from bench.gui.session import Session
from bench.gui.widgets import column, holder, plain_label, row
from bench.recording.notes import Label, read_notes, save_notes
from bench.viewing.labels import DECIMALS, Span, correction, label_spans
from bench.viewing.stored import StoredView
from scenarios.errors import InputError
from scenarios.steps import NAMED_FAULTS, NORMAL, UNKNOWN

_Labels = tuple[Label, ...]
_HINT = "Corrections count in plots, scores, exports and calibration. The recording is not changed."


class LabelsPane(Pane):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.spans: list[Span] = []
        self.table = TextTable(["From", "To", "Fault", "Label"])
        self.start, self.end = (QDoubleSpinBox(suffix=" s", decimals=DECIMALS) for _ in range(2))
        self.fault = QComboBox(editable=True)
        self.fault.setToolTip("One of these, or a name of your own")
        self.correct, self.undo = QPushButton("Correct"), QPushButton("Undo the last")
        self.hint, self._form = plain_label(wrap=True), holder(form := QFormLayout())
        form.setContentsMargins(0, 0, 0, 0)
        for title, field in (("From", self.start), ("To", self.end), ("Fault", self.fault)):
            form.addRow(title, field)
        form.addRow(row(self.correct, self.undo))
        self.setLayout(beside(column(self._form, self.hint, None), self.table))
        self.table.itemSelectionChanged.connect(self._take_row)
        self.correct.clicked.connect(lambda: self._change(lambda old: (*old, self._typed())))
        self.undo.clicked.connect(lambda: self._change(lambda old: old[:-1]))

    def _load(self) -> None:
        self._show([], ())
        self.hint.setText(_HINT if self.file else "Select one run to see its fault labels.")
        if file := self.file:

            def read(_: object) -> tuple[list[Span], _Labels]:
                with StoredView(file) as view:
                    return label_spans(view), view.notes.labels

            self._read("Reading the labels", read, lambda found: self._show(*found))

    def _show(self, spans: list[Span], labels: _Labels) -> None:
        self.spans = spans
        self.table.fill([_row(span) for span in spans])
        self._form.setEnabled(bool(spans))
        self.undo.setEnabled(bool(labels))
        self.fault.clear()
        if spans:
            names = (NORMAL, *NAMED_FAULTS, UNKNOWN, *(span.fault for span in spans))
            self.fault.addItems(list(dict.fromkeys(names)))
            for field, value in ((self.start, spans[0].start), (self.end, spans[0].end)):
                field.setRange(spans[0].start, spans[-1].end)
                field.setValue(value)

    def _take_row(self) -> None:
        for index in self.table.selectionModel().selectedRows():
            span = self.spans[index.row()]
            self.start.setValue(span.start)
            self.end.setValue(span.end)
            self.fault.setCurrentText(span.fault)

    def _typed(self) -> Label:
        fault = self.fault.currentText()
        return correction(self.spans, self.start.value(), self.end.value(), fault)

    def _change(self, change: Callable[[_Labels], _Labels]) -> None:
        file, session = self.file, self.session
        assert file
        try:
            notes = read_notes(file)
            save_notes(file, replace(notes, labels=change(notes.labels)))
        except InputError as error:
            session.notices.tell(str(error))
            return
        self.reload()
        shown = session.view and session.view.path
        if shown and shown.resolve() == file.resolve() and not session.busy:
            open_file(session, shown)


def _row(span: Span) -> list[str]:
    origin = "corrected" if span.corrected else "" if span.fault == NORMAL else "made by hand"
    times = [f"{time:.{DECIMALS}f} s" for time in span[:2]]
    return [*times, span.fault, "injected: cannot be corrected" if span.injected else origin]
