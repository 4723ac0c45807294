"""Which class each load law belongs to, for drawing a model in the k-B plane."""

from typing import NamedTuple

import numpy as np

from diagnosis.load.baseline import Baseline
from diagnosis.load.motor import Motor
from diagnosis.load.svm import predict_svm
from diagnosis.protocol import Arrays
from diagnosis.streaming import Flags, Floats, Integers


class Extent(NamedTuple):
    k: tuple[float, float]
    b: tuple[float, float]


class PriorRegions:
    """The default method's likeliest class for a law that is known exactly."""

    def __init__(self, motor: Motor, model: Arrays, reverse: bool) -> None:
        baseline = Baseline.from_arrays(model)
        k = baseline.k_reverse if reverse else baseline.k_forward
        unit = baseline.damping_unit(motor)
        self._origin, self._units = np.array([0, baseline.b - unit]), np.array([k, unit])
        self._priors, self._count = model["priors"], len(model["labels"])
        self.extent = Extent((-0.2 * k, 1.7 * k), (baseline.b - 2 * unit, baseline.b + 12 * unit))

    def classes(self, laws: Floats) -> Integers:
        """For rows of k and B."""
        points = (laws - self._origin) / self._units
        evidence = np.full((self._count, len(points)), -np.inf)
        for code, size, kappa, beta, _, kk, kb, kc, bb, bc, cc in self._priors:
            # The plane has no axis for dry friction, so that is integrated out.
            x, y = points[:, 0] - kappa, points[:, 1] - beta
            misfit = kk * x * x + 2 * kb * x * y + bb * y * y - (kc * x + bc * y) ** 2 / cc
            density = size - (np.log(cc) + misfit) / 2
            evidence[int(code)] = np.logaddexp(evidence[int(code)], density)
        likeliest: Integers = evidence.argmax(axis=0)
        return likeliest


class SvmRegions:
    """The published method's class."""

    def __init__(self, model: Arrays) -> None:
        self._model = model
        (k, b), (k_scale, b_scale) = model["svm_mean"], model["svm_scale"]
        self.extent = Extent(
            (k - 3 * k_scale, k + 2.3 * k_scale), (b - 1.3 * b_scale, b + 4.5 * b_scale)
        )

    def classes(self, laws: Floats) -> Integers:
        return predict_svm(self._model, laws)


Regions = PriorRegions | SvmRegions


def class_map(regions: Regions, extent: Extent, rows: int, columns: int) -> Integers:
    """The class at the middle of each cell, with k rising by row and B by column."""
    k, b = (
        low + (high - low) * (np.arange(count) + 0.5) / count
        for (low, high), count in zip(extent, (rows, columns), strict=True)
    )
    laws = np.column_stack([np.repeat(k, columns), np.tile(b, rows)])
    return regions.classes(laws).reshape(rows, columns)


def innermost(region: Flags) -> tuple[float, float]:
    """The row and column of a cell deep inside a region, which need not be convex."""
    core = np.pad(region, 1)
    while True:
        inner = core[1:-1, 1:-1] & core[:-2, 1:-1] & core[2:, 1:-1] & core[1:-1, :-2]
        inner &= core[1:-1, 2:]
        if not inner.any():
            cells = np.argwhere(core)
            row, column = cells[len(cells) // 2] - 0.5
            return float(row), float(column)
        core[1:-1, 1:-1] = inner
