"""One numbered step of the guide."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QVBoxLayout

from bench.gui.look import heading, plain_label, tint
from bench.gui.setup.rows import push_button

_STATES = {
    "done": ("✓", "good"),
    "to do": ("●", "measured"),
    "running": ("▶", "diagnosed"),
    "to fix": ("⚠", "bad"),
    "optional": ("○", "muted"),
    "later": ("○", "muted"),
}


class Step(QFrame):
    def __init__(self, title: str) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self.state = "later"
        self._state, self.text = plain_label(), plain_label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text.setMinimumWidth(100)
        top, self.controls = QHBoxLayout(), QHBoxLayout()
        top.addWidget(heading(title), 1)
        top.addWidget(self._state)
        self.controls.addStretch()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 5, 8, 5)
        layout.setSpacing(3)
        layout.addLayout(top)
        layout.addWidget(self.text)
        layout.addLayout(self.controls)

    def button(self, text: str, tip: str) -> QPushButton:
        button = push_button(text, tip)
        self.controls.insertWidget(self.controls.count() - 1, button)
        return button

    def say(self, state: str, *lines: str) -> None:
        sign, colour = _STATES[state]
        self.state = state
        self._state.setText(f"{sign} {state.capitalize()}")
        tint(self._state, colour)
        self.text.setText("\n".join(filter(None, lines)))
        tint(self.text, "muted" if state == "later" else "text")
