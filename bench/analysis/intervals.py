"""95 % confidence intervals. Their units are alarms, episodes or runs, and never samples."""

import math
from collections.abc import Sequence

import numpy as np

Interval = tuple[float, float]
_TAIL = 0.025


def poisson(count: int, exposure: float) -> Interval:
    """Exact (Garwood), for a rate."""
    from scipy.special import gammaincinv

    low = gammaincinv(count, _TAIL) if count else 0.0
    return float(low) / exposure, float(gammaincinv(count + 1, 1 - _TAIL)) / exposure


def binomial(hits: float, trials: float) -> Interval:
    """Exact (Clopper and Pearson), for a share."""
    from scipy.special import betaincinv

    low = betaincinv(hits, trials - hits + 1, _TAIL) if hits > 0 else 0.0
    high = betaincinv(hits + 1, trials - hits, 1 - _TAIL) if hits < trials else 1.0
    return float(low), float(high)


def median(values: Sequence[float]) -> Interval | None:
    """From order statistics, whatever the distribution. Fewer than six values give none."""
    from scipy.special import bdtr

    count, ordered = len(values), sorted(values)
    outside = int((bdtr(np.arange(count), count, 0.5) <= _TAIL).sum())
    return (ordered[outside - 1], ordered[-outside]) if outside else None


def share_over_runs(parts: Sequence[float], wholes: Sequence[float]) -> Interval | None:
    """For sum(parts) / sum(wholes), from the scatter between runs. One run gives none."""
    if (runs := len(wholes)) < 2:
        return None
    from scipy.special import stdtrit

    share = sum(parts) / sum(wholes)
    residuals = np.array(parts) - share * np.array(wholes)
    error = math.sqrt(runs * residuals.var(ddof=1)) / sum(wholes)
    if error < 1e-9:  # Runs that agree exactly show no scatter, which does not make it nil.
        return binomial(share * runs, runs)
    half = float(stdtrit(runs - 1, 1 - _TAIL)) * error
    return max(share - half, 0.0), min(share + half, 1.0)
