"""Labels, buttons and layouts. Users' text goes through here, or Qt would read it as markup."""

from collections.abc import Callable
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QLabel, QLayout, QPushButton, QSizePolicy, QWidget

Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | int | None
"""A number is a gap in pixels, and None a gap that grows. A pair has its share of the room."""
Margins = tuple[int, int, int, int]
FLUSH = (0, 0, 0, 0)


def plain_label(text: str = "", wrap: bool = False, selectable: bool = False) -> QLabel:
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(wrap)
    if selectable:
        label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return label


def heading(text: str = "") -> QLabel:
    label = plain_label(text)
    font = label.font()
    font.setBold(True)
    label.setFont(font)
    return label


def yielding(label: QLabel, name: str) -> QLabel:
    """However long its text, it never widens its panel. Screen readers say the name."""
    policy = label.sizePolicy()
    policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
    label.setSizePolicy(policy)
    label.setAccessibleName(name)
    return label


def elided(label: QLabel, text: str, width: int) -> str:
    return label.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, width)


def plain_tip(text: str) -> str:
    """For a tooltip, which has no plain format."""
    return f"<p style='white-space: pre-wrap'>{escape(text)}</p>"


def plain_title(text: str) -> str:
    """For a button or a menu, where & would mark a key."""
    return text.replace("&", "&&")


def push_button(text: str, tip: str = "", act: Callable[[], object] | None = None) -> QPushButton:
    button = QPushButton(text)
    button.setToolTip(tip)
    if act:
        button.clicked.connect(lambda: act())
    return button


def row(*parts: Part, margins: Margins | None = None, spacing: int = -1) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, parts, margins, spacing)


def column(*parts: Part, margins: Margins | None = None, spacing: int = -1) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, parts, margins, spacing)


def holder(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def _box(
    direction: QBoxLayout.Direction, parts: tuple[Part, ...], margins: Margins | None, spacing: int
) -> QBoxLayout:
    box = QBoxLayout(direction)
    box.setSpacing(spacing)
    if margins:
        box.setContentsMargins(*margins)
    for part in parts:
        item, share = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            box.addStretch()
        elif isinstance(item, int):
            box.addSpacing(item)
        elif isinstance(item, QLayout):
            box.addLayout(item, share)
        else:
            box.addWidget(item, share)
    return box
