"""Opening the window, where there is a screen for it."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path


def has_display() -> bool:
    if sys.platform in ("win32", "darwin"):
        return True
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def open_window(
    recording: Path | None,
    out: Path = Path("recordings"),
    seed: int = 0,
    demo: bool = False,
    diagnosers: Sequence[str] = (),
) -> int:
    if not has_display() and "QT_QPA_PLATFORM" not in os.environ:
        print("There is no display for the window. See 'thrusterbench --help'.", file=sys.stderr)
        return 2
    from bench.gui.app import show

    return show(recording, out, seed, demo, diagnosers)
