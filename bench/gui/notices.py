"""Messages, questions and file dialogs. None is modal, so that Stop is always within reach."""

import logging
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QFileDialog, QFrame, QPushButton, QWidget

from bench.gui.widgets import FLUSH, column, plain_label, row

_STYLES = {
    "problem": ("⚠", "#fde3e1", "#7a1410", "#c62828"),
    "note": ("✓", "#e1f3e6", "#10451f", "#17753a"),
    "question": ("?", "#fff3c4", "#3d2e00", "#d9a400"),
}
_LONGEST = 700  # characters; the log has the rest


class _Consent(QPushButton):
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """The second click of a pair must not answer the question that the first brought up."""


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self._sign, self.label = plain_label(), plain_label(wrap=True, selectable=True)
        self.go, self.dismiss = _Consent(), QPushButton()
        self.go.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setLayout(
            row(self._sign, (self.label, 1), self.go, self.dismiss, margins=(10, 4, 6, 4))
        )
        self._answer: Callable[[bool], object] | None = None
        self.go.clicked.connect(lambda: self.settle(True))
        self.dismiss.clicked.connect(lambda: self.settle(False))
        self.hide()

    @property
    def text(self) -> str:
        return "" if self.isHidden() else self.label.text()

    def say(
        self, kind: str, text: str, go: str = "", answer: Callable[[bool], object] | None = None
    ) -> None:
        self.settle(False)
        sign, paper, ink, edge = _STYLES[kind]
        self.setStyleSheet(
            f"Banner {{background: {paper}; border: 1px solid {edge}; border-radius: 4px}}"
            f"QLabel {{color: {ink}}}"
        )
        self._sign.setText(sign)
        shown = "\n".join(text.splitlines()[:6])[:_LONGEST]
        self.label.setText(shown + ("…" if len(shown) < len(text.rstrip()) else ""))
        self.go.setText(go)
        self.go.setVisible(bool(go))
        self.dismiss.setText("Cancel" if go else "Close")
        self._answer = answer
        self.show()

    def settle(self, go_on: bool) -> None:
        answer, self._answer = self._answer, None
        self.hide()
        if answer:
            answer(go_on)


class _FileDialog(QFileDialog):
    """Without the message boxes of Qt's own, which are modal and would block Stop."""

    def __init__(self, notices: "Notices", title: str, folder: Path, kinds: str) -> None:
        super().__init__(notices, title, str(folder), kinds)
        self._notices, option = notices, QFileDialog.Option
        # The system's own dialogs are modal on some platforms, and deleting a file asks in a box.
        self.setOptions(option.DontUseNativeDialog | option.DontConfirmOverwrite | option.ReadOnly)
        self.setModal(False)

    def accept(self) -> None:
        missing = [name for name in self.selectedFiles() if not Path(name).exists()]
        if missing and self.acceptMode() == QFileDialog.AcceptMode.AcceptOpen:
            self._notices.tell(f"{missing[0]} does not exist.")
        else:
            super().accept()


class Notices(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.alarm, self.message = Banner(), Banner()
        # Apart, so that a question that can start the bench never takes the place of another.
        self.question, self.confirmation = Banner(), Banner()
        self.file_dialog: QFileDialog | None = None
        self._folder = Path.cwd()
        banners = self.alarm, self.message, self.question, self.confirmation
        self.setLayout(column(*banners, margins=FLUSH, spacing=3))

    def warn(self, text: str) -> None:
        """About the bench's own state. No ordinary message takes its place."""
        logging.getLogger("thrusterbench").warning(text)
        self.alarm.say("problem", text)

    def tell(self, text: str) -> None:
        """A problem, and what to do about it."""
        logging.getLogger("thrusterbench").info(text)
        self.message.say("problem", text)

    def note(self, text: str) -> None:
        """Something has been done."""
        self.message.say("note", text)

    def ask(self, text: str, go: str, answer: Callable[[bool], object]) -> None:
        """About the bench. A question that is still open is answered with no."""
        self.question.say("question", text, go, answer)

    def confirm(self, text: str, go: str, then: Callable[[], object]) -> None:
        """About files and edits."""
        self.confirmation.say("question", text, go, lambda yes: yes and then())

    def choose_file(
        self, title: str, kinds: str, chosen: Callable[[Path], object], save_as: str | Path = ""
    ) -> None:
        """`kinds` is like "Scenarios (*.yaml *.yml)". With `save_as`, the file may be new."""

        def replace(path: Path) -> None:
            if path.exists():
                self.confirm(f"{path} exists already.", "Replace it", lambda: chosen(path))
            else:
                chosen(path)

        dialog = self._dialog(title, kinds, replace if save_as else chosen)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        if save_as:
            dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
            dialog.setFileMode(QFileDialog.FileMode.AnyFile)
            dialog.setDefaultSuffix(Path(save_as).suffix)
            dialog.selectFile(str(save_as))
        dialog.show()

    def choose_folder(self, title: str, chosen: Callable[[Path], object]) -> None:
        dialog = self._dialog(title, "", chosen)
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        dialog.show()

    def _dialog(self, title: str, kinds: str, chosen: Callable[[Path], object]) -> QFileDialog:
        def selected(name: str) -> None:
            self._folder = Path(name).parent
            chosen(Path(name))

        if self.file_dialog:
            self.file_dialog.deleteLater()
        self.file_dialog = _FileDialog(self, title, self._folder, kinds)
        self.file_dialog.fileSelected.connect(selected)
        return self.file_dialog
