"""The window of equations for the least squares, which restarts where the load changed."""

import math

import numpy as np

from diagnosis.compiled import compiled, fill
from diagnosis.load import classes as c
from diagnosis.streaming import Floats

LONGEST = 200  # blocks
TIME, SQUARE, LINEAR, LOAD, WEIGHT = range(5)  # the columns of the ring that holds them
_SPLITS = (1, 2, 3, 5, 8, 13, 21, 34, 55, 89)
_SPLIT_GAIN = 6.0  # in log evidence
# A split is tried only if the newest blocks miss the window's own fit by this many deviations.
_WORTH_TRYING = 2.0


@compiled
def sum_newest(ring: Floats, newest: int, count: int, sums: Floats) -> None:
    sums[:] = 0.0
    for age in range(count):
        row = ring[(newest - age) % LONGEST]
        c.add_equation(sums, row[SQUARE], row[LINEAR], row[LOAD], row[WEIGHT])


@compiled
def find_change(
    ring: Floats, newest: int, count: int, priors: Floats, least_spread: float, sums: Floats
) -> int:
    """How many of the newest blocks follow a change of the law, or 0. Fills `sums` for them all."""
    tails = np.empty((len(_SPLITS), c.SUMS))
    sums[:] = 0.0
    splits = 0
    for age in range(count):
        if splits < len(_SPLITS) and age == _SPLITS[splits]:
            fill(tails[splits], sums)
            splits += 1
        row = ring[(newest - age) % LONGEST]
        c.add_equation(sums, row[SQUARE], row[LINEAR], row[LOAD], row[WEIGHT])

    whole = sums.copy()
    c.level_if_steady(whole, least_spread)
    fit = -math.inf, 0.0, 0.0, 0.0
    for j in range(len(priors)):
        found = c.posterior(whole, priors[j])
        if found[0] > fit[0]:
            fit = found
    best, length = fit[0] + _SPLIT_GAIN, 0
    for split in range(splits):
        new = tails[split]
        miss = new[c.Y1] - fit[1] * new[c.Q1] - fit[2] * new[c.L1] - fit[3] * new[c.WEIGHT]
        if miss * miss < _WORTH_TRYING**2 * new[c.WEIGHT]:
            continue
        old = sums - new
        if not old[c.WEIGHT] > 1e-9 * sums[c.WEIGHT]:
            continue
        c.level_if_steady(old, least_spread)
        c.level_if_steady(new, least_spread)
        evidence = c.best_evidence(old, priors) + c.best_evidence(new, priors)
        if evidence > best:
            best, length = evidence, _SPLITS[split]
    return length


@compiled
def free_estimate(sums: Floats, out: Floats) -> None:
    """kappa, beta and their deviations by plain least squares, with no prior and no friction."""
    determinant = sums[c.QQ] * sums[c.LL] - sums[c.QL] ** 2
    out[0] = (sums[c.QY] * sums[c.LL] - sums[c.LY] * sums[c.QL]) / determinant
    out[1] = (sums[c.LY] * sums[c.QQ] - sums[c.QY] * sums[c.QL]) / determinant
    out[2] = np.sqrt(sums[c.LL] / determinant)
    out[3] = np.sqrt(sums[c.QQ] / determinant)
