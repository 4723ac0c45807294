"""Messages, questions and file dialogs. None is modal, so that Stop is always within reach."""

import logging
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QFrame, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from bench.gui.look import plain_label

_STYLES = {
    "problem": ("⚠", "#fde3e1", "#7a1410", "#c62828"),
    "note": ("✓", "#e1f3e6", "#10451f", "#17753a"),
    "question": ("?", "#fff3c4", "#3d2e00", "#d9a400"),
}
_LONGEST = 700  # characters; the log has the rest


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self._sign, self.label = plain_label(), plain_label(wrap=True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.go, self.dismiss = QPushButton(), QPushButton()
        self.go.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(10, 4, 6, 4)
        layout.addWidget(self._sign)
        layout.addWidget(self.label, 1)
        layout.addWidget(self.go)
        layout.addWidget(self.dismiss)
        self.kind = ""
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
        self.kind, self._answer = kind, answer
        self.show()

    def settle(self, go_on: bool) -> None:
        answer, self._answer = self._answer, None
        self.hide()
        if answer:
            answer(go_on)


class Notices(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.alarm, self.message, self.question = Banner(), Banner(), Banner()
        self.file_dialog: QFileDialog | None = None
        self._folder = Path.cwd()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        for banner in (self.alarm, self.message, self.question):
            layout.addWidget(banner)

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
        """A question that is still open is answered with no."""
        self.question.say("question", text, go, answer)

    def choose_file(
        self, title: str, kinds: str, chosen: Callable[[Path], object], save_as: str | Path = ""
    ) -> None:
        """`kinds` is like "Scenarios (*.yaml *.yml)". With `save_as`, the file may be new."""
        dialog = self._dialog(title, kinds)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        if save_as:
            dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
            dialog.setFileMode(QFileDialog.FileMode.AnyFile)
            dialog.setDefaultSuffix(Path(save_as).suffix)
            dialog.selectFile(str(save_as))
        dialog.fileSelected.connect(lambda name: self._chose(Path(name), chosen))
        dialog.show()

    def choose_folder(self, title: str, chosen: Callable[[Path], object]) -> None:
        dialog = self._dialog(title, "")
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        dialog.fileSelected.connect(lambda name: self._chose(Path(name), chosen))
        dialog.show()

    def _dialog(self, title: str, kinds: str) -> QFileDialog:
        if self.file_dialog:
            self.file_dialog.deleteLater()
        self.file_dialog = dialog = QFileDialog(self, title, str(self._folder), kinds)
        # The system's own dialogs are modal on some platforms.
        dialog.setOption(QFileDialog.Option.DontUseNativeDialog)
        dialog.setModal(False)
        return dialog

    def _chose(self, path: Path, chosen: Callable[[Path], object]) -> None:
        self._folder = path.parent
        chosen(path)
