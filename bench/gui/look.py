"""Colours, labels and plot panels that follow the system's light or dark theme."""

from html import escape
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QLabel, QWidget

# For a light and for a dark background. Colour only ever repeats what a word or a shape says.
_COLOURS = {
    "measured": ("#1f6fc0", "#62aef5"),
    "wanted": ("#6b6b6b", "#b0b0b0"),
    "diagnosed": ("#c96a00", "#ffab40"),
    "good": ("#17753a", "#5fd38a"),
    "bad": ("#c62828", "#ff8078"),
    "doubtful": ("#8a6100", "#f0c44c"),
    "muted": ("#666666", "#a5a5a5"),
    "other": ("#8447b8", "#c79bf2"),
    "teal": ("#00838f", "#4dd0e1"),
}
SERIES = ("measured", "diagnosed", "good", "other", "bad", "teal", "doubtful", "wanted")
CLASSES = {
    "normal": "good",
    "entanglement": "diagnosed",
    "jamming": "bad",
    "breaking": "other",
    "falling_off": "teal",
    "unknown": "wanted",
}
"""The colour of each load verdict. A lab's own labels take "doubtful"."""


def is_dark() -> bool:
    return QGuiApplication.palette().color(QPalette.ColorRole.Base).lightness() < 128


def colour(name: str, alpha: int = 255) -> QColor:
    """One of the names above, "text" or "base". Ask again after `Session.restyled`."""
    roles = {"text": QPalette.ColorRole.Text, "base": QPalette.ColorRole.Base}
    palette = QGuiApplication.palette()
    found = palette.color(roles[name]) if name in roles else QColor(_COLOURS[name][is_dark()])
    found.setAlpha(alpha)
    return found


def plain_label(text: str = "", wrap: bool = False) -> QLabel:
    """Qt would otherwise read any text that looks like HTML as such."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(wrap)
    return label


def heading(text: str) -> QLabel:
    label = plain_label(text)
    font = label.font()
    font.setBold(True)
    label.setFont(font)
    return label


def tint(label: QLabel, name: str) -> None:
    palette = QPalette()
    palette.setColor(QPalette.ColorRole.WindowText, colour(name))
    label.setPalette(palette)
    label.setProperty("ink", name)


def tint_again(window: QWidget) -> None:
    """After a change of theme."""
    for label in window.findChildren(QLabel):
        if name := label.property("ink"):
            tint(label, name)


def plain_tip(text: str) -> str:
    """A user's text for a tooltip, which has no plain format."""
    return f"<p style='white-space: pre-wrap'>{escape(text)}</p>"


def plain_title(text: str) -> str:
    """A user's text for a button or a menu, where & would mark a key."""
    return text.replace("&", "&&")


def words(label: str) -> str:
    return label.replace("_", " ")


def plot_panel(left: str = "", bottom: str = "", title: str = "") -> Any:
    """A pyqtgraph `PlotItem` in the theme's colours."""
    panel, ink = pg.PlotItem(), colour("text")
    panel.setMenuEnabled(False)
    panel.hideButtons()
    for side, text in (("left", left), ("bottom", bottom)):
        axis = panel.getAxis(side)
        axis.setTextPen(ink)
        axis.setPen(colour("muted"))
        axis.enableAutoSIPrefix(False)
        if text:
            panel.setLabel(side, escape(text), color=ink.name())
    if title:
        panel.setTitle(escape(title), color=ink.name(), size="10pt")
    return panel


def elided(label: QLabel, text: str, width: int) -> str:
    return label.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, width)
