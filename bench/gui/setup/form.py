"""The bench file as a form, one section at a time."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QBoxLayout,
    QFormLayout,
    QFrame,
    QLineEdit,
    QListWidget,
    QPushButton,
    QScrollArea,
    QWidget,
)

from bench.gui.look import tint
from bench.gui.session import Session
from bench.gui.setup.rows import Remark, Row
from bench.gui.setup.wording import SECTIONS as INTRODUCTIONS
from bench.gui.setup.wording import title
from bench.gui.widgets import FLUSH, column, heading, holder, plain_label, push_button, row
from bench.setup import questions
from bench.setup.bench_draft import Draft, Key, seen_from
from bench.setup.questions import SECTIONS, Group, Question
from bench.upkeep import doctor
from bench.upkeep.review import Review
from scenarios.errors import InputError

_NEW = {"name": "Add sensor", "number": "Add channel", "item": "Add"}


def section_of(key: Key) -> str:
    return str(key[0]) if key and key[0] in SECTIONS else SECTIONS[0]


class Form(QWidget):
    edited = Signal()

    def __init__(self, session: Session, draft: Draft) -> None:
        super().__init__()
        self._session, self._draft, self._review = session, draft, Review()
        self._found: dict[str, str] = {}  # by the last search
        self.rows: dict[Key, Row] = {}
        self.buttons: dict[Key, QPushButton] = {}  # that add, remove, browse or search
        self.new_names: dict[Key, QLineEdit] = {}
        self.remarks: dict[Key, Remark] = {}
        self.insist = False
        """Whether an empty required field is an error yet."""
        self.sections = QListWidget()
        self.sections.addItems([name.capitalize() for name in SECTIONS])
        self.sections.setSpacing(3)
        self.sections.setFixedWidth(self.fontMetrics().horizontalAdvance("Thruster  ⚠") + 40)
        self.sections.setCurrentRow(0)
        self.sections.currentRowChanged.connect(lambda: self.rebuild(keep_place=False))
        self._area = QScrollArea(widgetResizable=True)
        self._area.setFrameShape(QFrame.Shape.NoFrame)
        self.setLayout(row(self.sections, (self._area, 1), margins=FLUSH))
        self.rebuild()

    @property
    def section(self) -> str:
        return SECTIONS[self.sections.currentRow()]

    def edit(self, draft: Draft) -> None:
        self._draft, self._review, self.insist = draft, Review(), False
        self.rebuild()

    def turn_to(self, key: Key) -> None:
        self.sections.setCurrentRow(SECTIONS.index(section_of(key)))
        if field := self.rows.get(key):
            field.editor.setFocus()
            self._area.ensureWidgetVisible(field)

    def show_review(self, review: Review) -> None:
        self._review = review
        errors = dict.fromkeys(review.missing if self.insist else (), "Required") | review.errors
        for index, name in enumerate(SECTIONS):
            wrong = any(section_of(key) == name for key in errors)
            lacking = any(section_of(key) == name for key in review.missing)
            sign = "  ⚠" if wrong else "  *" if lacking else ""
            self.sections.item(index).setText(name.capitalize() + sign)
        for key, remark in self.remarks.items():
            remark.say("" if key in self.rows else errors.get(key, ""))
        for member in self._group().walk():
            if isinstance(member, Question) and (field := self.rows.get(member.key)):
                field.describe(
                    replace(member, default=review.defaults.get(member.key, member.default))
                )
                field.remark.say(errors.get(member.key, ""))
        if review.model_problem and (field := self.rows.get(("model",))):
            field.remark.say(review.model_problem, "doubtful")

    def rebuild(self, keep_place: bool = True) -> None:
        place = self._area.verticalScrollBar().value() if keep_place else 0
        focused = next((key for key, field in self.rows.items() if field.editor.hasFocus()), None)
        self.rows, self.buttons, self.new_names, self.remarks = {}, {}, {}, {}
        introduction, layout = plain_label(INTRODUCTIONS[self.section], wrap=True), QFormLayout()
        tint(introduction, "muted")
        layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        parts = heading(self.section.capitalize()), introduction, layout, None
        sheet = holder(column(*parts, margins=(8, 2, 8, 8)))
        sheet.setMaximumWidth(720)
        self._lay_out(self._group(), layout)
        if before := self._area.takeWidget():
            # Qt deletes it, and later: one of its editors may be what called this.
            before.setParent(self)
            before.deleteLater()
        self._area.setWidget(sheet)
        self.show_review(self._review)
        self._area.verticalScrollBar().setValue(place)
        if focused in self.rows:
            self.rows[focused].editor.setFocus()

    def _group(self) -> Group:
        return questions.ask_about(self._draft)[self.section]

    def _lay_out(self, group: Group, layout: QFormLayout) -> None:
        self.remarks[group.key] = Remark()
        layout.addRow(self.remarks[group.key])
        for member in group.members:
            if isinstance(member, Question):
                field = self._row(member)
                layout.addRow(field.label, field)
                continue
            line = row((heading(title(member.key)), 1), margins=(0, 8, 0, 0))
            if member.removable:
                line.addWidget(self._remover(member))
            layout.addRow(line)
            self._lay_out(member, layout)
        if group.grows_by:
            layout.addRow(self._adder(group))

    def _row(self, question: Question) -> Row:
        self.rows[question.key] = field = Row(question, self._answer)
        if question.kind == "address":
            field.offer(doctor.serial_ports() | self._found)
            search = self._button(question.key, "Search", self._search)
            search.setToolTip("List serial ports and VISA resources. Broadcasts on the network.")
            field.line.addWidget(search)
        elif question.kind == "file":
            field.line.addWidget(self._button(question.key, "Browse…", self._browse))
        field.show_answer(questions.answer_of(self._draft, question))
        return field

    def _button(self, key: Key, text: str, action: Callable[[], object]) -> QPushButton:
        self.buttons[key] = button = push_button(text, act=action)
        return button

    def _remover(self, group: Group) -> QPushButton:
        def remove() -> None:
            questions.take_out(self._draft, group)
            self._reshaped()

        return self._button(group.key, "Remove", remove)

    def _adder(self, group: Group) -> QBoxLayout:
        def add() -> None:
            name = self.new_names.get(group.key)
            try:
                questions.add_to(self._draft, group, name.text() if name else "")
            except InputError as error:
                self._session.notices.tell(f"Nothing was added: {error}.")
            else:
                self._reshaped()

        line = row(margins=(0, 8, 0, 0))
        if group.grows_by == "item":
            line.addStretch()
        else:
            self.new_names[group.key] = name = QLineEdit(placeholderText=f"its {group.grows_by}")
            name.returnPressed.connect(add)
            line.addWidget(name, 1)
        line.addWidget(self._button(group.key, _NEW[group.grows_by], add))
        return line

    def _answer(self, question: Question, text: str) -> None:
        questions.answer(self._draft, question, text)
        if question.kind == "driver" or question.key == ("vehicle",):
            self.rebuild()
        self.edited.emit()

    def _reshaped(self) -> None:
        self.rebuild()
        self.edited.emit()

    def _browse(self) -> None:
        def chosen(path: Path) -> None:
            self._draft.put(("model",), seen_from(self._draft.folder, path))
            self._reshaped()

        self._session.notices.choose_file("Choose a model", "Models (*.h5)", chosen)

    def _search(self) -> None:
        def found(addresses: dict[str, str]) -> None:
            self._found = addresses
            self.rebuild()
            self._session.notices.note(
                f"Addresses found and listed: {len(addresses)}. A raw socket cannot be found: "
                "type it as TCPIP::HOST::PORT::SOCKET."
            )

        if self._session.busy:
            self._session.notices.tell("A search could disturb the run. Wait for it to end.")
        else:
            self._session.start_job("Searching", lambda _: doctor.find_instruments(), found)
