"""What a channel did between two times."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bench.viewing.view import RunView


class Statistics(NamedTuple):
    first: float
    last: float
    mean: float = math.nan
    deviation: float = math.nan
    low: float = math.nan
    high: float = math.nan


def statistics(
    view: RunView,
    stream: str,
    channel: str,
    start: float,
    end: float,
    meanwhile: Callable[[], object] = lambda: None,
) -> Statistics:
    """Of the samples themselves. NaN for what a live view no longer holds whole."""
    first, last = (view.at(stream, time).get(channel, math.nan) for time in (start, end))
    start, end = sorted((start, end))
    if not view.holds(stream, start):
        return Statistics(first, last)
    parts = []
    for block in view.blocks(stream, [channel], start, end):
        meanwhile()
        if len(values := block[channel][np.isfinite(block[channel])].astype(float)):
            parts.append((len(values), values.mean(), values.var(), values.min(), values.max()))
    if not parts:
        return Statistics(first, last)
    counts, means, variances, lows, highs = np.array(parts).T
    mean = float(np.average(means, weights=counts))
    variance = np.average(variances + (means - mean) ** 2, weights=counts)
    return Statistics(first, last, mean, math.sqrt(variance), lows.min(), highs.max())
