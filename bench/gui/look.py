"""Colours that follow the system's light or dark theme, and the sign of each state."""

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
SIGNS = {
    **dict.fromkeys(("idle", "waiting", "optional", "later"), ("○", "muted")),
    **dict.fromkeys(("busy", "due"), ("◔", "doubtful")),
    **dict.fromkeys(("on", "met so far", "to do"), ("●", "measured")),
    **dict.fromkeys(("safe", "passed", "done"), ("✓", "good")),
    **dict.fromkeys(
        ("trouble", "to fix", "refused", "tripped", "error", "interrupted"), ("⚠", "bad")
    ),
    "running": ("▶", "measured"),
    "failed": ("✗", "bad"),
    "aborted": ("■", "doubtful"),
    "not judged": ("?", "muted"),
}
"""The sign and the colour of each state of an instrument, a run, an expectation or a step."""


def is_dark() -> bool:
    return QGuiApplication.palette().color(QPalette.ColorRole.Base).lightness() < 128


def colour(name: str, alpha: int = 255) -> QColor:
    """One of the names above, "text" or "base". Ask again after `Session.restyled`."""
    roles = {"text": QPalette.ColorRole.Text, "base": QPalette.ColorRole.Base}
    palette = QGuiApplication.palette()
    found = palette.color(roles[name]) if name in roles else QColor(_COLOURS[name][is_dark()])
    found.setAlpha(alpha)
    return found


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


def words(label: str) -> str:
    return label.replace("_", " ")
