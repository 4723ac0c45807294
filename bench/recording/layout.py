"""The parts of a recording that its readers rely on. A fault in them raises ValueError."""

import json
import math
from collections.abc import Mapping
from datetime import datetime
from typing import Any

import h5py
import numpy as np

from bench.analysis.context import Context
from bench.recording.records import ROLE_CHANNELS, Kind, Outcome
from bench.recording.storage import attribute
from bench.setup.settings import check_value
from scenarios.steps import UNKNOWN

_ROOT = {
    "outcome": str,
    "simulated": bool,
    "realtime": bool | None,
    "seed": int | None,
    **dict.fromkeys(("name", "bench", "reason", "start_time", "analysed_from"), str | None),
}
_FAMILIES = ("diagnosis", "scope", "sensors")  # groups of streams
_TABLES = ("events", "operating_points")

# What a column holds, and numpy's letters for that.
_NUMBERS, _CODES, _STEPS, _TEXTS = "numbers", "labelled codes", "whole numbers", "texts"
_KINDS = {_NUMBERS: "f", _CODES: "i", _STEPS: "i", _TEXTS: "O"}
_REQUIRED = {
    "events": {"kind": _TEXTS, "text": _TEXTS, "step": _STEPS},
    "operating_points": {"name": _TEXTS},
    "diagnosis/load": {"verdict": _CODES, "confirmed": _CODES}
    | dict.fromkeys(("torque", "k", "B"), _NUMBERS),
    "diagnosis/thrust_loss": {"confirmed": _CODES}
    | dict.fromkeys(("percent", "estimate", "low", "high"), _NUMBERS),
}
# A log may lack these.
_OF_A_RUN = {
    **{role: dict.fromkeys(channels, _NUMBERS) for role, channels in ROLE_CHANNELS.items()},
    "vehicle": dict.fromkeys(("surge_setpoint", "surge_speed", "control_voltage"), _NUMBERS),
    "truth": {"fault": _CODES, "delivered": _CODES}
    | dict.fromkeys(("k", "B", "thrust_loss"), _NUMBERS),
}
_BLOCK = 2**20


def read_root(root: Any) -> dict[str, Any]:
    """The attributes that describe a run. One that may be left out is then None."""
    values = {name: attribute(root, name) for name in _ROOT}
    for name, kind in _ROOT.items():
        check_value(values[name], kind, f"the attribute '{name}'")
    Outcome(values["outcome"])
    if values["start_time"] is not None:
        datetime.fromisoformat(values["start_time"]).astimezone()
    return values


def check_layout(file: Any) -> None:
    is_run = read_root(file.id)["start_time"] is not None
    names = [name for name in file if name not in (*_FAMILIES, "setup")]
    for family in set(_FAMILIES) & set(file):
        names += [f"{family}/{name}" for name in _group(file, family)]
    for name in dict.fromkeys(["events", *names]):
        _check_columns(_group(file, name), name, is_run)
    context, steps = _read_setup(_group(file, "setup")), _read_steps(file["events"])
    # A run that was cut short before its first step may have no streams.
    needed = ["drive/time", "truth/time"] if is_run and steps else []
    needed += [e.subject for e in context.expectations if e.verdict is None and e.step in steps]
    for name in needed:
        if name.rpartition("/")[0] not in names or name not in file:
            raise ValueError(f"'/{name}' is missing")
    if "delivered" in file.get("truth", ()) and UNKNOWN not in file["truth/fault"].attrs["labels"]:
        raise ValueError(f"'/truth/fault' lacks the label '{UNKNOWN}'")


def _group(file: Any, name: str) -> Any:
    if not isinstance(group := file.get(name), h5py.Group):
        raise ValueError(f"'/{name}' is {'missing' if group is None else 'not a group'}")
    return group


def _check_columns(group: Any, name: str, is_run: bool) -> None:
    columns = dict(group.items())
    usual = _OF_A_RUN.get(name, {})
    is_whole = is_run or (name == "truth" and bool({"k", "B", "delivered"} & set(columns)))
    required = {"time": _NUMBERS} | _REQUIRED.get(name, usual if is_whole else {})
    if missing := [key for key in required if key not in columns]:
        raise ValueError(f"'/{name}/{missing[0]}' is missing")
    for key, data in columns.items():
        if not isinstance(data, h5py.Dataset) or data.ndim != 1:
            raise ValueError(f"'/{name}/{key}' is not a column")
    for key, data in columns.items():
        if data.shape != columns["time"].shape:
            raise ValueError(f"'/{name}/{key}' is not as long as its 'time'")
        is_coded = "labels" in data.attrs and name not in _TABLES
        _check_column(data, (usual | required).get(key, _CODES if is_coded else _NUMBERS))
    time = columns["time"]
    ends = time[:] if name in _TABLES or not len(time) else [time[0], time[-1]]
    if time.dtype != np.float64 or not np.isfinite(ends).all():
        raise ValueError(f"'/{name}/time' must hold finite float64 seconds")
    if name.startswith("scope/"):
        check_value(attribute(group.id, "trigger_time"), float | None, f"'/{name}': trigger_time")


def _check_column(data: Any, holds: str) -> None:
    labels = attribute(data.id, "labels")
    if data.dtype.kind != _KINDS[holds] or bool(labels) != (holds == _CODES):
        raise ValueError(f"'{data.name}' must hold {holds}")
    check_value(attribute(data.id, "units"), str, f"the unit of '{data.name}'")
    if labels is None:
        return
    check_value(labels, list[str], f"the labels of '{data.name}'")
    for start in range(0, len(data), _BLOCK):
        codes = data[start : start + _BLOCK]
        if codes.min() < -1 or codes.max() >= len(labels):
            raise ValueError(f"'{data.name}' holds a code that has no label")


def _read_setup(setup: Any) -> Context:
    texts = {}
    for name, item in setup.items():
        if name == "model":
            _group(setup.file, "setup/model")
        elif isinstance(item, h5py.Dataset) and item.dtype.kind == "O" and item.shape == ():
            texts[name] = item.asstr()[()]
        else:
            raise ValueError(f"'/setup/{name}' is not a text")
    if "analysis" not in texts:
        raise ValueError("'/setup/analysis' is missing")
    try:
        context = Context.from_json(texts["analysis"])
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"'/setup/analysis' cannot be read ({error})") from None
    check_value(context, Context, "/setup/analysis")
    check_value(json.loads(texts.get("parameters", "{}")), Mapping[str, str], "/setup/parameters")
    return context


def _read_steps(events: Any) -> set[int]:
    """The steps that were begun."""
    for kind, text in zip(events["kind"].asstr()[:], events["text"].asstr()[:], strict=True):
        _, colon, value = text.partition(": ")
        if (kind == Kind.IDENTITY and not colon) or (
            kind == Kind.TARE and math.isinf(float(value))
        ):
            raise ValueError(f"the {kind} event '{text}' cannot be read")
    return set(events["step"][:].tolist()) - {-1}
