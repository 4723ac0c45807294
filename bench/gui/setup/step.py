"""One numbered step of the guide."""

from PySide6.QtWidgets import QFrame, QPushButton

from bench.gui.look import SIGNS, tint
from bench.gui.widgets import column, heading, plain_label, push_button, row


class Step(QFrame):
    def __init__(self, title: str) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self.state = "later"
        self._state, self.text = plain_label(), plain_label(wrap=True, selectable=True)
        self.text.setMinimumWidth(100)
        top, self.controls = row((heading(title), 1), self._state), row(None)
        self.setLayout(column(top, self.text, self.controls, margins=(8, 5, 8, 5), spacing=3))

    def button(self, text: str, tip: str) -> QPushButton:
        button = push_button(text, tip)
        self.controls.insertWidget(self.controls.count() - 1, button)
        return button

    def say(self, state: str, *lines: str) -> None:
        sign, colour = SIGNS[state]
        self.state = state
        self._state.setText(f"{sign} {state.capitalize()}")
        tint(self._state, colour)
        self.text.setText("\n".join(filter(None, lines)))
        self.text.setVisible(any(lines))
        tint(self.text, "muted" if state == "later" else "text")
