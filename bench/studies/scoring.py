"""The studies' scores: taken at fixed ticks, so that every method is asked at the same times."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench.analysis.verdict_times import Array, alarm_rows, delay_to_lasting, held
from diagnosis.protocol import NO_VERDICT

TICK = 0.25  # s
LASTING = 5.0


def count_alarms(verdict: Array, healthy: float = 0) -> int:
    return len(alarm_rows((verdict != healthy) & (verdict != NO_VERDICT) & ~np.isnan(verdict)))


@dataclass(frozen=True)
class Score:
    """Of one run."""

    right: int
    ticks: int
    unconfirmed: int
    delay: float  # NaN without a fault
    false_alarms: int
    healthy_seconds: float
    ends_right: bool


def score_run(
    rows: Any, fault: int, onset: float, end: float, start: float = 0.0, column: str = "verdict"
) -> Score:
    """A run that is healthy, as class 0, up to `onset`. Ticks count from after `start`."""
    time, verdict = rows["time"], rows[column]
    ticks = np.arange(start + TICK, end + 1e-9, TICK)
    # A tick at the very moment of the fault has seen nothing of it.
    right = held(time, verdict, ticks) == np.where(ticks > onset, fault, 0)
    healthy_until = min(onset, end) if fault else end
    return Score(
        int(right.sum()),
        len(ticks),
        int((held(time, rows["confirmed"], ticks, 0) == 0).sum()),
        delay_to_lasting(time, verdict == fault, onset, enough=LASTING) if fault else math.nan,
        count_alarms(verdict[time <= healthy_until]),
        healthy_until,
        bool(len(verdict)) and verdict[-1] == fault,
    )


@dataclass(frozen=True)
class Summary:
    runs: int
    accuracy: float  # in %
    unconfirmed: float  # in %
    median_delay: float
    late_delay: float  # the 95th percentile
    false_alarms: int
    healthy_hours: float
    ends_right: float  # in %


def summarise(scores: Sequence[Score]) -> Summary:
    ticks = sum(score.ticks for score in scores)
    delays = [score.delay for score in scores if not math.isnan(score.delay)] or [math.nan]
    median, late = np.quantile(delays, [0.5, 0.95], method="higher")
    return Summary(
        len(scores),
        100 * sum(score.right for score in scores) / ticks,
        100 * sum(score.unconfirmed for score in scores) / ticks,
        float(median),
        float(late),
        sum(score.false_alarms for score in scores),
        sum(score.healthy_seconds for score in scores) / 3600,
        100 * sum(score.ends_right for score in scores) / len(scores),
    )
