"""A run as a MATLAB file of level 5, with a variable for each channel."""

import re
from collections.abc import Collection
from typing import Any, BinaryIO

import numpy as np

from bench.reporting.stored_tables import operating_points
from bench.reporting.target import Progress
from bench.viewing.stored import StoredView
from scenarios.errors import InputError, Where

_LARGEST = 2**31  # bytes in a variable


def write_mat(view: StoredView, file: BinaryIO, progress: Progress) -> None:
    from scipy.io import savemat

    def save(variables: dict[str, Any]) -> None:
        # Further calls append, so only one channel is in memory at a time.
        savemat(file, variables, long_field_names=True, oned_as="column")

    columns = [(s, name) for s, own in view.streams.items() for name in ("time", *own.channels)]
    units: dict[str, str] = {}
    labels = {}
    for done, (stream, name) in enumerate(columns):
        progress(f"writing {stream}/{name}", done / len(columns))
        pieces = [block[name] for block in view.blocks(stream, [name])]
        if sum(piece.nbytes for piece in pieces) >= _LARGEST:
            raise InputError(
                "is too long for a .mat file. Read the recording with MATLAB's h5read",
                Where(str(view.path)),
            )
        variable = _identifier(f"{stream}_{name}", units)
        save({variable: np.concatenate(pieces) if pieces else np.empty(0)})
        channel = view.streams[stream].channels.get(name)
        units[variable] = channel.units if channel else "s"
        if channel and channel.labels:
            labels[variable] = np.array(channel.labels, object)
    events = {
        key: np.array([getattr(event, key) for event in view.events], kind)
        for key, kind in (("time", float), ("kind", object), ("text", object))
    }
    tables = {"units": units, "labels": labels, "events": events}
    tables |= {"info": _fields(view.attributes), "setup": _fields(view.texts)}
    tables["operating_points"] = _fields(operating_points(view)[0])
    tables["notes"] = {"text": view.notes.text} if view.notes.text else {}
    save({name: table for name, table in tables.items() if table})


def _fields(values: Any) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in values.items():
        fields[_identifier(name, fields)] = value
    return fields


def _identifier(text: str, taken: Collection[str]) -> str:
    name = re.sub(r"^(?![A-Za-z])", "x", re.sub(r"\W", "_", text, flags=re.ASCII))[:58]
    return name if name not in taken else f"{name}_{len(taken)}"
