"""A run as one CSV table, in the form that `analyze` reads."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import BinaryIO

import numpy as np

from bench.analysis.scores import end_of_steps
from bench.analysis.verdict_times import Array, held
from bench.recording.log_columns import ROLES
from bench.reporting.target import Progress
from bench.viewing.view import RunView
from diagnosis.protocol import Block, Output
from scenarios.steps import UNKNOWN
from scenarios.units import shown_unit

_ROWS = 32768  # of any one stream at a time
_ROLE_OF = {(stream, channel): role for role, (stream, channel, _) in ROLES.items()}


def text_cell(text: str) -> str:
    """A CSV cell that a spreadsheet shows as text, and never evaluates."""
    if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if set(text) & set(',;"\t\r\n') else text


class _Columns:
    """Those of one stream: its numbers, with a log's roles first, and then its labels."""

    def __init__(self, stream: str, channels: Mapping[str, Output]) -> None:
        self.stream = stream
        self._numbers = [name for name, channel in channels.items() if not channel.labels]
        self._numbers.sort(key=lambda name: (stream, name) not in _ROLE_OF)
        self._labels = {
            name: np.array([f",{text_cell(label)}" for label in (*channel.labels, "")], object)
            for name, channel in channels.items()
            if channel.labels
        }
        self.headers, self._sizes, self._format = [], [], ""
        for name in (*self._numbers, *self._labels):
            role, channel = _ROLE_OF.get((stream, name)), channels[name]
            # A number without a unit is not always a share.
            unit, size = shown_unit(channel.units) if channel.units or role else ("", 1.0)
            title = role or f"{stream.replace('/', '_')}_{name}"
            if not channel.labels:
                title += f" [{unit}]" if unit else ""
                self._sizes.append(size)
                self._format += ",%.9g" if role else ",%.7g"  # Nine bring a float32 back exactly.
            self.headers.append(text_cell(title))

    def cells(self, block: Block, rows: Array) -> Array:
        """A text for each of those rows, with a comma before each cell. Row -1 is blank."""
        count = len(block["time"])
        values = np.empty((count, len(self._numbers)))
        for column, (name, size) in enumerate(zip(self._numbers, self._sizes, strict=True)):
            values[:, column] = block[name] / np.float64(size)
        # One call formats them all, several times faster than pandas does.
        text = f"{self._format}\n" * count % tuple(values.ravel().tolist())
        texts = np.array(text.replace("nan", "").split("\n"), object)
        for name, labels in self._labels.items():
            texts[:-1] += labels[block[name].astype(int)]
        texts[-1] = "," * len(self.headers)
        return np.asarray(texts[rows])


def write_csv(view: RunView, file: BinaryIO, progress: Progress) -> None:
    """A row for each time at which any stream has a sample, up to the end of the steps."""
    streams = [name for name in view.streams if name not in view.captures]
    streams.sort(key=lambda name: (name != "drive", "/" in name, name))
    groups = [_Columns(stream, view.streams[stream].channels) for stream in streams]
    headers = [header for group in groups for header in group.headers]
    file.write(",".join(["time [s]", *headers, "simulated\n"]).encode())
    end = math.nextafter(min(end_of_steps(view.events), view.end), math.inf)
    edges = {end}
    for stream in streams:
        progress("reading the times", 0.0)
        edges.update(t for b in view.blocks(stream, ["time"]) for t in b["time"][::_ROWS].tolist())
    windows = list(pairwise(sorted(edge for edge in edges if edge <= end)))
    simulated = "yes" if view.attributes.get("simulated") else "no"
    for done, (start, stop) in enumerate(windows):
        progress(f"writing from {start:.0f} s", done / len(windows))
        blocks = {s: view.samples(s, start, math.nextafter(stop, -math.inf)) for s in streams}
        time = np.unique(np.concatenate([block["time"] for block in blocks.values()]))
        table = np.empty((len(time), len(groups) + 2), object)
        table[:, 0], table[:, -1] = list(map(repr, time.tolist())), f",{simulated}\n"
        for column, group in enumerate(groups, 1):
            table[:, column] = _placed(view, group, blocks[group.stream], time, start)
        file.write("".join(table.ravel().tolist()).encode())


def _placed(view: RunView, group: _Columns, block: Block, time: Array, start: float) -> Array:
    if group.stream == "truth":
        # On every row, because a log's row without a label counts as healthy.
        if before := view.at("truth", math.nextafter(start, -math.inf)):
            block = {name: np.append(before[name], values) for name, values in block.items()}
        rows = held(block["time"], np.arange(len(block["time"])), time).astype(int)
        return group.cells(_as_labels(view, block), rows)
    rows = np.full(len(time), -1)
    # Of samples with one time, the first stays, as it does for a diagnoser.
    stamps, firsts = np.unique(block["time"], return_index=True)
    rows[time.searchsorted(stamps)] = firsts
    return group.cells(block, rows)


def _as_labels(view: RunView, truth: Block) -> Block:
    """A log has no mark for an injection that was not delivered, so its truth is left unknown."""
    if "delivered" not in truth:
        return truth
    unknown = view.streams["truth"].channels["fault"].labels.index(UNKNOWN)
    lapsed = truth["delivered"] == 0
    return {
        **truth,
        "fault": np.where(lapsed, unknown, truth["fault"]),
        "thrust_loss": np.where(lapsed, np.nan, truth["thrust_loss"]),
    }
