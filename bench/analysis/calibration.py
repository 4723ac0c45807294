"""Fit every diagnoser that a set of recordings and logs supports."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.analysis import methods
from bench.analysis.context import Context
from bench.analysis.sources import Source, open_source
from bench.recording.model import Model
from bench.recording.records import Channels, Event, Samples, Stream
from bench.setup.benchfile import Bench
from diagnosis.protocol import Arrays, Block, CalibrationError
from scenarios.errors import InputError, Where
from scenarios.steps import UNKNOWN

# The measured channels that fitting may see.
_INPUTS = (
    "time",
    "speed",
    "iq",
    "motor_torque",
    "surge_setpoint",
    "surge_speed",
    "control_voltage",
)


@dataclass(frozen=True)
class Calibration:
    model: Model
    skipped: Mapping[str, str]  # why each method that is missing could not be fitted


def calibrate_files(
    paths: Sequence[Path],
    bench: Bench | None = None,
    columns: Mapping[str, str] | None = None,
    progress: Callable[[str], object] = lambda _: None,
) -> Calibration:
    runs: dict[str, list[Block]] = defaultdict(list)
    context: Context | None = None
    simulated = False
    for path in paths:
        progress(f"reading {path.name}")
        with open_source(path, bench, columns=columns) as source:
            own = _labelled_runs(source)
        if "load" in own and runs["load"]:
            assert context
            if (source.context.thruster, source.context.load_type) != (
                context.thruster,
                context.load_type,
            ):
                raise InputError("is from another bench than the files before it", Where(str(path)))
            if ("motor_torque" in own["load"]) != ("motor_torque" in runs["load"][0]):
                raise InputError("mixes motor_torque with the others' iq", Where(str(path)))
        if context is None or "load" in own:
            context = source.context
        simulated |= bool(source.header.attributes["simulated"])
        for name, run in own.items():
            runs[name].append(run)
    if context is None:
        raise InputError("give at least one recording or log")

    parts: dict[str, dict[str, Arrays]] = defaultdict(dict)
    skipped = {}
    for name in methods.STREAMS:
        for method in methods.METHODS if runs[name] else ():
            title = f"{name.replace('_', '-')} diagnosis, {method} method"
            progress(f"fitting the {title}")
            try:
                arrays = methods.fit(name, method, context, runs[name])
                parts[name][method] = arrays
            except CalibrationError as error:
                skipped[title] = str(error)
    if not parts:
        reasons = [f"{title}: {why}" for title, why in skipped.items()]
        reasons = reasons or ["the load diagnosis needs the thruster's inertia"]
        raise InputError("the files support no model:\n  " + "\n  ".join(reasons))
    speeds = np.concatenate([run["speed"] for run in runs["load"]] or [np.zeros(1)])
    span = float(np.nanmin(speeds)), float(np.nanmax(speeds))
    return Calibration(
        Model(context.thruster, context.load_type, span, simulated, dict(parts)), skipped
    )


def _labelled_runs(source: Source) -> dict[str, Block]:
    """Each diagnosis's inputs up to the last step, with the truth at every sample."""
    channels: dict[str, Channels] = {}
    blocks: dict[str, list[Block]] = defaultdict(list)
    end = math.inf
    for record in source.records:
        if isinstance(record, Stream):
            channels[record.name] = record.channels
        elif isinstance(record, Samples) and record.stream in ("truth", *methods.STREAMS.values()):
            keys = [k for k in record.block if k in _INPUTS or record.stream == "truth"]
            blocks[record.stream].append({key: record.block[key] for key in keys})
        elif isinstance(record, Event) and record.ends_steps:
            end = min(end, record.time)
    streams = {
        name: {key: np.concatenate([block[key] for block in parts]) for key in parts[0]}
        for name, parts in blocks.items()
    }
    runs: dict[str, Block] = {}
    for name, stream in methods.STREAMS.items():
        if stream not in streams or not methods.can_diagnose(name, source.context, streams[stream]):
            continue
        kept = streams[stream]["time"] <= end
        run = {key: values[kept] for key, values in streams[stream].items()}
        if kept.any():
            truth = streams.get("truth")
            runs[name] = run | (
                _labels(name, run["time"], truth, channels["truth"]) if truth else {}
            )
    return runs


def _labels(
    diagnosis: str, time: NDArray[Any], truth: Block, channels: Channels
) -> dict[str, NDArray[Any]]:
    order = np.argsort(truth["time"], kind="stable")
    rows = order[np.maximum(np.searchsorted(truth["time"][order], time, "right") - 1, 0)]
    usable = truth["delivered"] > 0 if "delivered" in truth else np.ones(len(order), bool)
    if diagnosis == "thrust_loss" and "thrust_loss" in truth:
        return {"thrust_loss": np.where(usable, truth["thrust_loss"], np.nan)[rows]}
    if diagnosis == "load" and "fault" in truth:
        if "k" in truth:
            # A fault that is still growing belongs to no class.
            moving = np.abs(np.diff(truth["k"])) + np.abs(np.diff(truth["B"])) > 0
            usable[1:-1] &= ~(moving[1:] & moving[:-1])
        names = np.array(
            [*("" if name == UNKNOWN else name for name in channels["fault"].labels), ""]
        )
        return {"fault": names[np.where(usable, truth["fault"], -1)[rows]]}
    return {}
