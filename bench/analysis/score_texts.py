"""Scores in words, for the terminal, reports and the window."""

import math
from collections.abc import Callable
from typing import NamedTuple

from bench.analysis.scores import Estimate, Score


class Figure(NamedTuple):
    name: str
    value: str
    interval: str  # 95 %, or why there is none
    basis: str


def title(name: str) -> str:
    return {"load": "Load diagnosis", "thrust_loss": "Thrust-loss diagnosis"}.get(name, name)


def delay(seconds: float | None) -> str:
    if seconds is None:
        return "n/a"
    return f"{seconds:.2f} s" if math.isfinite(seconds) else "never"


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 3600 else f"{seconds / 3600:.2f} h"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def figures(score: Score) -> list[Figure]:
    def figure(name: str, of: Estimate, text: Callable[[float], str], basis: str = "") -> Figure:
        basis = basis or counted(of.units, "fault")
        if of.value is None:
            return Figure(name, "n/a", "", basis)
        lacking = "one run gives none" if name == "Accuracy" else "needs 6 faults"
        interval = " to ".join(map(text, of.interval)) if of.interval else lacking
        return Figure(name, text(of.value), interval, basis)

    scored = f"{duration(score.seconds)} in {counted(len(score.runs), 'run')}"
    found = [
        figure("Accuracy", score.accuracy, _percent, scored),
        figure("Faults detected", score.detected, _percent),
        figure("Detection delay, median", score.detection_delay, delay),
        figure("Faults named rightly", score.identified, _percent),
        figure("Time to a lasting right verdict, median", score.right_delay, delay),
        figure("False alarms per hour", score.false_alarms_per_hour, _rate, _alarms(score)),
    ]
    return [each for each in found if score.episodes or each.value != "n/a"]


def summary(score: Score) -> str:
    parts = [f"right {_percent(score.accuracy.value or 0.0)} of {duration(score.seconds)}"]
    median = "median " if len(score.episodes) > 1 else ""
    for word, share, late in (
        ("detected", score.detected, score.detection_delay),
        ("named", score.identified, score.right_delay),
    ):
        if share.value is not None:
            after = f" ({median}{delay(late.value)})" if share.value else ""
            parts.append(f"{word} {round(share.value * share.units)} of {share.units}{after}")
    return ", ".join([*parts, _alarms(score)])


def _alarms(score: Score) -> str:
    alarms = counted(score.false_alarms, "false alarm")
    return f"{alarms} in {duration(score.healthy_seconds)} healthy"


def _percent(share: float) -> str:
    # Only a perfect score reads 100.
    return f"{min(100 * share, 99.9) if share < 1 - 1e-9 else 100:.1f} %"


def _rate(rate: float) -> str:
    return f"{rate:.0f}" if rate >= 100 else f"{rate:.3g}"
