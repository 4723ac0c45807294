"""The line that says how a scenario's check came out."""

from PySide6.QtWidgets import QLabel

from bench.gui.look import tint
from bench.gui.widgets import plain_tip
from bench.planning.preview import Preview

_LONGEST = 220  # characters; the tooltip has the rest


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
