"""A log made elsewhere, as the records that a run would have left."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.recording.dead_sensor import dead_stretches
from bench.recording.log_clock import mend_clock, runs_backwards
from bench.recording.log_columns import ERPM, ROLES, VEHICLE, read_columns
from bench.recording.records import Event, Kind, Record, Samples, Stream
from diagnosis.protocol import Output
from scenarios.clock_times import DAY
from scenarios.errors import InputError, Where
from scenarios.step_syntax import fault_label
from scenarios.steps import NAMED_FAULTS, NORMAL, UNKNOWN
from scenarios.table import Column, Table

MAX_LABELS = 100
_MOST_STRETCHES = 3  # in a warning
_YES, _NO = ("yes", "true", "1", "1.0"), ("no", "false", "0", "0.0", "")


@dataclass(frozen=True)
class Log:
    time: NDArray[np.float64] | None  # A table of operating points has none.
    values: dict[str, NDArray[Any]]  # by role, in SI, with NaN where a row has no value
    labels: tuple[str, ...]  # that `fault` indexes
    simulated: bool
    needs_pole_pairs: bool  # Then the speed is electrical, and of no use.
    dead_sensor: bool
    warnings: list[Event]

    def records(self) -> Iterator[Record]:
        yield from self.warnings
        if self.time is None:
            return
        for stream, values in _streams(self.values).items():
            kept = _kept(stream, values, self.time)
            channels = {
                ROLES[role][1]: Output(ROLES[role][2], self.labels if role == "fault" else ())
                for role in values
            }
            rows = slice(None) if kept.all() else kept
            yield Stream(stream, channels)
            block = {ROLES[role][1]: column[rows] for role, column in values.items()}
            yield Samples(stream, {"time": self.time[rows], **block})


def read_log(path: Path, headers: Mapping[str, str], pole_pairs: int | None = None) -> Log:
    """`headers` names the column of each role whose header is not the role itself."""
    table, columns = read_columns(path, headers)
    if len(next(iter(columns.values())).cells) < 2:
        raise InputError("has only one row, too few to diagnose or to fit", Where(str(path)))
    values: dict[str, NDArray[Any]] = {}
    labels: tuple[str, ...] = ()
    for role, column in columns.items():
        if role == "fault":
            labels, values[role] = _labels(table, column)
        elif role in ROLES:
            values[role] = _numbers(table, role, column, pole_pairs)
    time, notes = None, list(table.notes)
    if "time" in columns:
        time = _time(table, columns["time"])
        if runs_backwards(time):
            time, values = time[::-1].copy(), {role: v[::-1].copy() for role, v in values.items()}
        time, mended = mend_clock(time)
        notes += mended
    notes += _left_out(table, values, time, exported="simulated" in columns)
    start = 0.0 if time is None else float(np.nanmin(time))
    dead = _drop_dead_speeds(table, values, time) if "speed" in values else []
    return Log(
        time,
        values,
        labels,
        "simulated" in columns and _is_simulated(table, columns["simulated"]),
        "speed" in columns and _is_electrical(columns["speed"]) and not pole_pairs,
        bool(dead),
        [*(Event(start, Kind.WARNING, note) for note in notes), *dead],
    )


def _is_electrical(column: Column) -> bool:
    return (column.unit or "").lower() == ERPM


def _by_option(role: str, column: Column) -> str:
    return f', or give the unit as in --column "{role}={column.name} [UNIT]"'


def _numbers(table: Table, role: str, column: Column, pole_pairs: int | None) -> NDArray[Any]:
    turns = 1
    if role == "speed" and _is_electrical(column):
        column, turns = replace(column, unit="rpm"), pole_pairs or 1
    values = table.numbers(column, ROLES[role][2], _by_option(role, column))
    with np.errstate(over="ignore"):
        return (values / turns).astype(np.float32)


def _time(table: Table, column: Column) -> NDArray[np.float64]:
    time = table.numbers(column, "s", _by_option("time", column))
    if not (known := np.isfinite(time)).any():
        raise table.error(f"the column '{column.header}' is empty")
    if column.name.lower() == "ms_today":  # It starts again at midnight.
        time[known] = np.unwrap(time[known], period=DAY)
    return time


def _streams(values: Mapping[str, NDArray[Any]]) -> dict[str, dict[str, NDArray[Any]]]:
    streams: dict[str, dict[str, NDArray[Any]]] = {}
    for role, column in values.items():
        streams.setdefault(ROLES[role][0], {})[role] = column
    return streams


def _kept(
    stream: str, values: Mapping[str, NDArray[Any]], time: NDArray[np.float64] | None
) -> NDArray[np.bool_]:
    present = np.array([np.isfinite(column) for column in values.values()])
    kept = present.any(0) if stream == "truth" else present.all(0)
    return np.asarray(kept if time is None else kept & np.isfinite(time))


def _left_out(
    table: Table, values: dict[str, NDArray[Any]], time: NDArray[np.float64] | None, exported: bool
) -> Iterator[str]:
    streams = {name: own for name, own in _streams(values).items() if name != "truth"}
    used = {n: np.any([np.isfinite(v) for v in own.values()], axis=0) for n, own in streams.items()}
    # A log of several rates leaves a stream's cells empty in the rows of the others.
    dropped = ~np.any(list(used.values()), axis=0) & (not exported)
    kept = {name: _kept(name, own, time) for name, own in streams.items()}
    if not any(rows.any() for rows in kept.values()):
        raise table.error(f"no row has all of {', '.join(next(iter(streams.values())))}")
    for name in streams:
        dropped |= used[name] & ~kept[name]
    if dropped.any():
        yield f"{dropped.sum()} of {len(dropped)} rows lack a time or a value, and are left out"


def _drop_dead_speeds(
    table: Table, values: dict[str, NDArray[Any]], time: NDArray[np.float64] | None
) -> list[Event]:
    """A shaft that seems to stand under load would be diagnosed as jammed."""
    speed = values["speed"]
    if not (abs(speed) > 0).any() and not VEHICLE.issubset(values):
        raise table.error(
            "the speed is 0 or missing in every row. "
            "The speed sensor is dead or not connected, or the shaft never turned"
        )
    effort = next((values[r] for r in ("iq", "motor_torque", "shaft_torque") if r in values), None)
    if time is None or effort is None:
        return []
    rows = np.flatnonzero(np.isfinite(time) & np.isfinite(speed) & np.isfinite(effort))
    found = [rows[part] for part in dead_stretches(time[rows], speed[rows], effort[rows])]
    if not found:
        return []
    speed[dead := np.concatenate(found)] = np.nan
    spans = [f"{time[part[0]]:.2f} to {time[part[-1]]:.2f} s" for part in found[:_MOST_STRETCHES]]
    more = f" and {len(found) - len(spans)} more times" if len(found) > len(spans) else ""
    text = (
        f"dead speed sensor: the speed reads exactly 0 under load from {', '.join(spans)}{more}. "
        f"Those {len(dead)} rows are not diagnosed"
    )
    return [Event(float(time[dead[0]]), Kind.WARNING, text)]


def _is_simulated(table: Table, column: Column) -> bool:
    words = {str(cell).strip().lower() for cell in column.cells.dropna().unique()}
    if other := words.difference(_YES, _NO):
        raise table.error(f"write yes or no in '{column.header}', not '{min(other)[:60]}'")
    return not words.isdisjoint(_YES)


def _labels(table: Table, column: Column) -> tuple[tuple[str, ...], NDArray[np.int16]]:
    codes, written = (
        column.cells.astype(object).fillna(NORMAL).astype(str).str.strip(" \t\ufffd").factorize()
    )
    if len(written) > MAX_LABELS:
        raise table.error(f"'{column.header}' has more than {MAX_LABELS} different labels")
    names = [_label(text) for text in written]
    labels = tuple(dict.fromkeys([NORMAL, *NAMED_FAULTS, UNKNOWN, *names]))
    return labels, np.array([labels.index(n) for n in names], np.int16)[codes]


def _label(text: str) -> str:
    if text.lower() in _NO:  # as in a column of flags or of a drive's fault codes
        return NORMAL
    return fault_label(re.sub(r"^'(?=[-+=@])", "", text))  # `export` guards formulas with a '.
