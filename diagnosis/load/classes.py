"""Each class as Gaussian priors on the load law, and the evidence that a window gives for each.

The unknowns are kappa = k / k0, beta = 1 + (B - B0) / B_ref, and a Coulomb torque. A window enters
only by its weighted sums, `Sums`: of x x', of x y and of y^2, with x = (square, linear, 1).
"""

import math
from typing import NamedTuple

import numpy as np

from diagnosis.compiled import compiled
from diagnosis.load.baseline import Baseline
from diagnosis.load.motor import Motor
from diagnosis.streaming import Floats

LABELS = ("normal", "entanglement", "jamming", "breaking", "falling_off", "unknown")
NORMAL, ENTANGLEMENT, JAMMING, BREAKING, FALLING_OFF, UNKNOWN = range(len(LABELS))

# Where things are in `Sums`. A symmetric matrix is kept as its upper triangle, by rows.
QQ, QL, Q1, LL, L1, WEIGHT, QY, LY, Y1, YY = range(10)
SUMS = 10
_UPPER = np.triu_indices(3)

# Class, kappa and its deviation, beta and its deviation, weight.
_BUILT_IN = (
    (NORMAL, 1.0, 0.08, 1.0, 0.12, 0.6),
    (ENTANGLEMENT, 1.05, 0.15, 2.3, 0.35, 0.02),
    (ENTANGLEMENT, 1.05, 0.15, 3.3, 0.6, 0.025),
    (ENTANGLEMENT, 1.05, 0.15, 4.7, 0.8, 0.03),
    (ENTANGLEMENT, 1.05, 0.15, 6.3, 0.7, 0.025),
    (JAMMING, 1.05, 0.15, 8.7, 0.7, 0.03),
    (JAMMING, 1.05, 0.15, 11.0, 1.5, 0.04),
    (JAMMING, 1.05, 0.15, 16.0, 4.0, 0.025),
    (JAMMING, 1.05, 0.15, 35.0, 12.0, 0.005),
    (JAMMING, 1.05, 0.15, 110.0, 50.0, 0.005),
    (BREAKING, 0.3, 0.07, 1.0, 0.12, 0.033),
    (BREAKING, 0.45, 0.08, 1.0, 0.12, 0.033),
    (BREAKING, 0.62, 0.07, 1.0, 0.12, 0.033),
    (FALLING_OFF, 0.03, 0.04, math.nan, 0.15, 0.1),
    (UNKNOWN, 1.0, 1.0, 3.0, 5.0, 0.001),
)
# Deviations of the Coulomb torque, as shares of the rated one.
COULOMB = 0.0015
_UNKNOWN_COULOMB = 0.1


class Prior(NamedTuple):
    code: int
    weight: float
    mean: Floats
    covariance: Floats

    def packed(self) -> Floats:
        """Class, log of weight over volume, mean (3), and the precision's upper triangle (6)."""
        size = math.log(self.weight) - np.linalg.slogdet(self.covariance)[1] / 2
        return np.array([self.code, size, *self.mean, *np.linalg.inv(self.covariance)[_UPPER]])


def diagonal(code: int, weight: float, mean: tuple[float, float], *deviations: float) -> Prior:
    return Prior(code, weight, np.array([*mean, 0.0]), np.diag(np.square(deviations)))


def built_in(motor: Motor, baseline: Baseline) -> list[Prior]:
    # A lost propeller leaves under half of a positive damping, and none of a negative one.
    bare = 1 + (0.45 * max(baseline.b, 0.0) - baseline.b) / baseline.damping_unit(motor)
    return [
        diagonal(
            code,
            weight,
            (kappa, bare if code == FALLING_OFF else beta),
            math.hypot(kappa_deviation, kappa * baseline.fluctuation),
            beta_deviation,
            (_UNKNOWN_COULOMB if code == UNKNOWN else COULOMB) * motor.rated_torque,
        )
        for code, kappa, kappa_deviation, beta, beta_deviation, weight in _BUILT_IN
    ]


def vague(motor: Motor) -> Prior:
    """Little more than the order of magnitude, for estimates that favour no class."""
    return diagonal(UNKNOWN, 1.0, (1.0, 1.0), 0.5, 3.0, COULOMB * motor.rated_torque)


@compiled
def add_equation(sums: Floats, square: float, linear: float, load: float, weight: float) -> None:
    sums[QQ] += weight * square * square
    sums[QL] += weight * square * linear
    sums[Q1] += weight * square
    sums[LL] += weight * linear * linear
    sums[L1] += weight * linear
    sums[WEIGHT] += weight
    sums[QY] += weight * square * load
    sums[LY] += weight * linear * load
    sums[Y1] += weight * load
    sums[YY] += weight * load * load


@compiled
def spread(sums: Floats) -> float:
    """The weighted deviation of `linear`."""
    return math.sqrt(max(sums[LL] / sums[WEIGHT] - (sums[L1] / sums[WEIGHT]) ** 2, 0.0))


@compiled
def level_if_steady(sums: Floats, least_spread: float) -> None:
    """Take a steady window as one speed. Its noise would make a jam look like dry friction."""
    if spread(sums) < least_spread:
        square, linear = sums[Q1] / sums[WEIGHT], sums[L1] / sums[WEIGHT]
        sums[QQ], sums[QL], sums[LL] = square * sums[Q1], square * sums[L1], linear * sums[L1]
        sums[QY], sums[LY] = square * sums[Y1], linear * sums[Y1]


@compiled
def posterior(s: Floats, prior: Floats) -> tuple[float, float, float, float]:
    """The log evidence for a packed prior, and the three estimates under it."""
    m0, m1, m2 = prior[2], prior[3], prior[4]
    # The residual's projections, r = g - G m, and its sum of squares.
    r0 = s[QY] - s[QQ] * m0 - s[QL] * m1 - s[Q1] * m2
    r1 = s[LY] - s[QL] * m0 - s[LL] * m1 - s[L1] * m2
    r2 = s[Y1] - s[Q1] * m0 - s[L1] * m1 - s[WEIGHT] * m2
    misfit = s[YY] - m0 * (s[QY] + r0) - m1 * (s[LY] + r1) - m2 * (s[Y1] + r2)
    # G plus the prior's precision, as L D L'.
    d0 = s[QQ] + prior[5]
    l10, l20 = (s[QL] + prior[6]) / d0, (s[Q1] + prior[7]) / d0
    d1 = s[LL] + prior[8] - l10 * l10 * d0
    l21 = (s[L1] + prior[9] - l20 * l10 * d0) / d1
    d2 = s[WEIGHT] + prior[10] - l20 * l20 * d0 - l21 * l21 * d1
    z1 = r1 - l10 * r0
    z2 = r2 - l20 * r0 - l21 * z1
    e2 = z2 / d2
    e1 = z1 / d1 - l21 * e2
    e0 = r0 / d0 - l10 * e1 - l20 * e2
    explained = r0 * r0 / d0 + z1 * z1 / d1 + z2 * e2
    evidence = prior[1] - (misfit - explained + math.log(d0 * d1 * d2)) / 2
    return evidence, m0 + e0, m1 + e1, m2 + e2


@compiled
def best_evidence(sums: Floats, priors: Floats) -> float:
    best = -math.inf
    for j in range(len(priors)):
        best = max(best, posterior(sums, priors[j])[0])
    return best


@compiled
def features(sums: Floats, vague_prior: Floats, out: Floats) -> None:
    """For the SVM: kappa, beta, the load over the healthy one, and where on the curve it was."""
    _, kappa, beta, _ = posterior(sums, vague_prior)
    ratio = (sums[QY] + sums[LY]) / (sums[QQ] + 2 * sums[QL] + sums[LL])
    out[0] = 2 * min(max(kappa, -0.5), 2.5)
    out[1] = 2 * math.asinh(min(max(beta, -2.0), 15.0))
    out[2] = 4 * math.asinh(min(max(ratio, 0.0), 12.0))
    out[3] = math.log(sums[QQ] / sums[LL]) / 2
