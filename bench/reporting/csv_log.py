"""A run as one CSV table, in the form that `analyze` reads."""

import math
from collections.abc import Iterator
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
    """Neighbouring columns of one stream: some numbers, or one column of labels."""

    def __init__(self, stream: str, channels: dict[str, Output]) -> None:
        self.stream, self._names = stream, list(channels)
        labels = channels[self._names[0]].labels
        self._labels = np.array([*map(text_cell, labels), ""], object) if labels else None
        self.headers, self._sizes, formats = [], [], []
        for name, channel in channels.items():
            role = _ROLE_OF.get((stream, name))
            # A number without a unit is not always a share.
            unit, size = shown_unit(channel.units) if channel.units or role else ("", 1.0)
            title = role or f"{stream.replace('/', '_')}_{name}"
            self.headers.append(text_cell(f"{title} [{unit}]" if unit and not labels else title))
            self._sizes.append(size)
            formats.append("%.9g" if role else "%.7g")  # Nine digits bring a float32 back exactly.
        self._format = ",".join(formats) + "\n"
        self.blank = "," * (len(channels) - 1)

    def cells(self, block: Block) -> Array:
        if self._labels is not None:
            labels: Array = self._labels[block[self._names[0]].astype(int)]
            return labels
        values = np.column_stack([block[name] for name in self._names]) / np.array(self._sizes)
        # One call formats them all, several times faster than pandas does.
        text = self._format * len(values) % tuple(values.ravel().tolist())
        return np.array(text.replace("nan", "").split("\n")[:-1], object)


def write_csv(view: RunView, file: BinaryIO, progress: Progress) -> None:
    """A row for each time at which any stream has a sample, up to the end of the steps."""
    groups = list(_column_groups(view))
    streams = list(dict.fromkeys(group.stream for group in groups))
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
        columns = [list(map(repr, time.tolist()))]
        for group in groups:
            columns.append(_placed(view, group, blocks[group.stream], time, start).tolist())
        columns.append([f"{simulated}\n"] * len(time))
        file.write("".join(map(",".join, zip(*columns, strict=True))).encode())


def _column_groups(view: RunView) -> Iterator[_Columns]:
    lasting = [name for name in view.streams if name not in view.captures]
    for stream in sorted(lasting, key=lambda name: (name != "drive", "/" in name, name)):
        channels = view.streams[stream].channels
        roles = {n: c for n, c in channels.items() if (stream, n) in _ROLE_OF and not c.labels}
        others = {n: c for n, c in channels.items() if n not in roles and not c.labels}
        labelled = [{name: channel} for name, channel in channels.items() if channel.labels]
        parts = [roles, others] if stream == "truth" else [roles | others]
        yield from (_Columns(stream, part) for part in (*parts, *labelled) if part)


def _placed(view: RunView, group: _Columns, block: Block, time: Array, start: float) -> Array:
    if group.stream == "truth":
        # On every row, because a log's row without a label counts as healthy.
        before = view.at("truth", math.nextafter(start, -math.inf))
        if before:
            block = {name: np.append(before[name], values) for name, values in block.items()}
        cells = np.append(group.cells(_as_labels(view, block)), np.array([group.blank], object))
        placed: Array = cells[held(block["time"], np.arange(len(block["time"])), time).astype(int)]
        return placed
    placed = np.full(len(time), group.blank, object)
    # Of samples with one time, the first stays, as it does for a diagnoser.
    _, firsts = np.unique(block["time"], return_index=True)
    placed[time.searchsorted(block["time"][firsts])] = group.cells(block)[firsts]
    return placed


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
