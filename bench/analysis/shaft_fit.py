"""The load law and the motor's constants from a log's measured shaft torque, with no observer."""

from collections.abc import Mapping
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.upkeep.motor_fit import WINDOW, regress

Floats = NDArray[np.float64]

_LEAST_POINTS = 5
_MOST_POINTS = 50_000  # A longer log is thinned for the search of its last law.
_STANDSTILL = 0.01  # of the top speed
_LEAST_SPREAD = 0.05  # of the speeds, as a share of their size
_DROPOUT = 5.0  # times the usual interval between torques
_WILD = 8.0  # times the RMSE
# Misfits, as shares of the torque: above these, the law has changed, or is no law at all.
_CHANGED, _NO_LAW = 0.03, 0.25
_BETTER, _AS_GOOD = 3.0, 1.25  # ratios of misfits
_WORST_CONDITION = 300.0  # Past it, speed and torque vary too little to part the motor's constants.
_TRANSDUCER = 0.005  # of the torque: errors that averaging hides from the RMSE
_MOTOR = ("torque_constant", "viscous_friction", "static_friction", "inertia")


def fit_shaft(
    time: Floats | None, values: Mapping[str, NDArray[Any]], dead_sensor: bool
) -> dict[str, Any] | None:
    """The section `shaft_fit` of a result. None without shaft torque and speed."""
    if not {"speed", "shaft_torque"} <= set(values):
        return None
    section = dict.fromkeys(("k", "B", "rmse", "rows", "start", "end", "reason", "motor"))
    section["reversed"] = False
    if dead_sensor:
        return section | {"reason": "the speed sensor is dead"}
    rows = _rows(time, values)
    speed = rows["speed"]
    turning = abs(speed) > _STANDSTILL * np.quantile(abs(speed), 0.99) if len(speed) else speed > 0
    if turning.sum() < _LEAST_POINTS:
        return section | {"reason": f"under {_LEAST_POINTS} rows have a torque and a speed"}
    if not rows["torque"].any():
        return section | {"reason": "the torque is 0 in every row"}
    # Transducers and drives count either way. A load takes power from the shaft.
    backwards = [name for name in ("torque", "iq") if name in rows and rows[name] @ speed < 0]
    rows |= {name: -rows[name] for name in backwards}
    section["reversed"] = "torque" in backwards
    section["motor"] = _motor(rows, turning) if "iq" in rows else None
    return section | _law({name: rows[name][turning] for name in rows if name != "iq"})


def _rows(time: Floats | None, values: Mapping[str, NDArray[Any]]) -> dict[str, Floats]:
    """The torque beside each speed. In a log of several rates, it is interpolated."""
    rows = {name: values[name] for name in ("speed", "iq") if name in values}
    torque = values["shaft_torque"]
    if time is not None:
        rows["time"], known = time, np.isfinite(time) & np.isfinite(torque)
        if 1 < known.sum() < len(known) and (np.diff(time[known]) >= 0).all():
            torque = np.where(known, torque, _between(time, time[known], torque[known]))
    rows["torque"] = torque
    whole = np.all([np.isfinite(column) for column in rows.values()], axis=0)
    return {name: column[whole].astype(np.float64) for name, column in rows.items()}


def _between(time: Floats, stamps: Floats, torque: Floats) -> Floats:
    """NaN where the transducer dropped out, since a line across that was never measured."""
    steps = np.diff(stamps)
    own = steps[np.clip(stamps.searchsorted(time) - 1, 0, len(steps) - 1)]
    usual = np.median(steps[steps > 0]) if steps.any() else 0.0
    return np.where(own > _DROPOUT * usual, np.nan, np.interp(time, stamps, torque, np.nan, np.nan))


def _law(rows: dict[str, Floats]) -> dict[str, Any]:
    first = _start_of_last_law(rows["speed"], rows["torque"]) if "time" in rows else 0
    speed, torque = rows["speed"][first:], rows["torque"][first:]
    found: dict[str, Any] = {"rows": len(speed)}
    if "time" in rows:
        found |= {"start": float(rows["time"][first:].min()), "end": float(rows["time"].max())}
    if not _separable(speed):
        return found | {"reason": "k and B are not separable at these speeds"}
    (k, b), rmse, kept = _fit(np.column_stack([speed * abs(speed), speed]), torque)
    if rmse > _NO_LAW * np.sqrt(np.mean(torque[kept] ** 2)):
        return found | {"reason": "the torque does not follow k w|w| + B w"}
    return found | {"k": float(k), "B": float(b), "rmse": rmse, "rows": int(kept.sum())}


def _separable(speed: Floats) -> bool:
    # Weighted as least squares weighs them, so that a brief run-up does not count as a range.
    mean = np.average(abs(speed), weights=(weights := speed**2))
    spread = np.sqrt(np.average((abs(speed) - mean) ** 2, weights=weights))
    return bool(spread > _LEAST_SPREAD * mean)


def _fit(terms: Floats, target: Floats) -> tuple[Floats, float, NDArray[np.bool_]]:
    """Least squares without wild rows: its values, its RMSE, and the rows that it kept."""
    kept = np.ones(len(target), bool)
    for last in (False, False, False, True):
        used = terms if kept.all() else terms[kept]
        size = np.sqrt(np.diag(products := used.T @ used))
        size[size == 0] = 1.0  # of a term that is all zeros.
        values = np.linalg.pinv(products / np.outer(size, size)) @ (target[kept] @ used / size)
        errors = abs(target - terms @ (values := values / size))
        rmse = float(np.sqrt(np.mean(errors[kept] ** 2)))
        wild = kept & (errors > max(_WILD * rmse, _CHANGED * target[kept].std(), 1e-12))
        if last or not wild.any():
            break
        kept &= ~wild
    return values, rmse, kept


def _start_of_last_law(speed: Floats, torque: Floats) -> int:
    """A fault or a spin-up leaves two laws in a log. One fit to both would be true of neither."""
    step = len(speed) // _MOST_POINTS + 1
    w, t = speed[::step] / abs(speed).max(), torque[::step]
    behind = _misfits(w[::-1], t[::-1])[:, ::-1]  # of the rows from each one on
    start = cut = 0
    while behind[1, cut] > _CHANGED and (count := len(w) - cut) >= 8 * _LEAST_POINTS:
        ahead = _misfits(w[cut:], t[cut:])
        cuts = np.arange(_LEAST_POINTS, count - max(4 * _LEAST_POINTS, count // 50))
        # The likeliest cut, where each part has its own law and its own scatter.
        cost = cuts * np.log(ahead[0, cuts - 1]) + (count - cuts) * np.log(behind[0, cut + cuts])
        cut += int(cuts[cost.argmin()])
        if _BETTER * behind[1, cut] < behind[1, start]:
            start = cut
    # The likeliest cut may fall well inside the last law, which holds for as long as it fits.
    return int((behind[1] <= _AS_GOOD * behind[1, start]).argmax()) * step


def _misfits(speed: Floats, torque: Floats) -> Floats:
    """Of a fit to the rows up to each one: the mean square, and the share of the torque."""
    q, w, t = speed * abs(speed), speed, torque
    qq, qw, ww, qt, wt, tt = np.cumsum([q * q, q * w, w * w, q * t, w * t, t * t], axis=1)
    rest = qq - qw**2 / ww + 1e-9 * qq  # The last term is for rows at one speed.
    tt += 1e-30
    squares = np.maximum(tt - wt**2 / ww - (qt - qw * wt / ww) ** 2 / rest, 1e-9 * tt)
    return np.array([squares / np.arange(1, len(t) + 1), np.sqrt(squares / tt)])


def _motor(rows: dict[str, Floats], turning: NDArray[np.bool_]) -> dict[str, Any] | None:
    """T = Kt iq - F w - Tf sign(w) - J dw/dt. Rows without times are taken to be steady."""
    speed = rows["speed"]
    columns = [rows["torque"], rows["iq"], -speed, -np.sign(speed)]
    if "time" in rows:
        points = _window_means(rows["time"], speed, turning, columns)
    else:
        points = np.column_stack(columns)[turning]
    torque, terms = points[:, 0], points[:, 1:]
    if len(points) < 2 * _LEAST_POINTS:
        return None
    _, rmse, kept = _fit(terms, torque)
    shown = np.asarray(terms[kept].any(axis=0))  # At steady speeds, nothing shows the inertia.
    names, terms = list(compress(_MOTOR, shown)), terms[:, shown]
    scaled = terms[kept] / np.linalg.norm(terms[kept], axis=0)
    if not shown[0] or not np.linalg.cond(scaled) < _WORST_CONDITION:
        return None
    found = regress(torque[kept], dict(zip(names, terms[kept].T, strict=True)))
    section: dict[str, Any] = {"rmse": rmse, "points": int(kept.sum()), "wild": int((~kept).sum())}
    widen = max(1.0, _TRANSDUCER * float(np.sqrt(np.mean(torque**2))) / max(rmse, 1e-15))
    for name in _MOTOR:
        value, error = found.get(name, (None, None))
        section[name], section[f"{name}_error"] = value, error and error * widen
    return section


def _window_means(
    time: Floats, speed: Floats, turning: NDArray[np.bool_], columns: list[Floats]
) -> Floats:
    """Of each column and of -dw/dt. Noise in single samples of iq would bias the fit."""
    rows = np.flatnonzero(time > np.maximum.accumulate(np.append(-np.inf, time[:-1])))
    if len(rows) < 2:
        return np.empty((0, len(columns) + 1))
    time = time[rows]
    starts = np.flatnonzero(np.diff(time // (WINDOW / 2), prepend=-np.inf))
    counts = np.diff(starts, append=len(time))
    values = (*(column[rows] for column in columns), -np.gradient(speed[rows], time))
    means = np.column_stack([np.add.reduceat(column, starts) / counts for column in values])
    return np.asarray(means[np.logical_and.reduceat(turning[rows], starts)])
