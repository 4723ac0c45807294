"""Small widgets and signs that the scenario panels share."""

from collections.abc import Callable

from PySide6.QtWidgets import QLabel, QSizePolicy, QToolButton

from bench.gui.look import heading, plain_label, plain_tip, tint
from bench.planning.preview import Preview

SIGNS = {
    "waiting": ("○", "muted"),
    "running": ("▶", "measured"),
    "due": ("◔", "doubtful"),
    "met so far": ("●", "measured"),
    "passed": ("✓", "good"),
    "failed": ("✗", "bad"),
    "not judged": ("?", "muted"),
    "aborted": ("■", "doubtful"),
    **dict.fromkeys(("refused", "tripped", "error", "interrupted"), ("⚠", "bad")),
}
"""The sign and the colour of each state of an expectation or a queued scenario."""
_LONGEST = 220  # characters; the tooltip has the rest


def tool(text: str, tip: str, act: Callable[[], object]) -> QToolButton:
    button = QToolButton()
    button.setText(text)
    button.setToolTip(tip)
    button.setAccessibleName(text or tip)
    button.clicked.connect(lambda: act())
    return button


def yielding_label(name: str, wrap: bool = True) -> QLabel:
    """However long its text, it never widens its panel."""
    label = plain_label(wrap=wrap)
    policy = label.sizePolicy()
    policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
    label.setSizePolicy(policy)
    label.setAccessibleName(name)
    return label


def title_label(name: str) -> QLabel:
    label = yielding_label(name, wrap=False)
    label.setFont(heading("").font())
    return label


def show_check(label: QLabel, preview: Preview) -> None:
    if preview.problem:
        text, ink = f"⚠ {preview.problem}", "bad"
    elif preview.summary:
        count = len(preview.notes)
        notes = f"; see the note{'s' * (count > 1)}" if count else ""
        text, ink = f"✓ {preview.summary}{notes}", "doubtful" if count else "good"
    else:
        text, ink = "Checking…", "muted"
    label.setText(text[:_LONGEST] + "…" * (len(text) > _LONGEST))
    label.setToolTip(plain_tip("\n".join([text, *preview.notes])))
    tint(label, ink)
