"""A recording's fault labels as spans of time, and which of them may be corrected."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bench.recording.corrections import injected
from bench.recording.notes import Label
from bench.viewing.stored import StoredView
from scenarios.errors import InputError
from scenarios.step_syntax import fault_label
from scenarios.steps import NORMAL

DECIMALS = 3  # of the seconds that a person sees and types


class Span(NamedTuple):
    start: float
    end: float
    fault: str
    injected: bool = False
    corrected: bool = False


def label_spans(view: StoredView) -> list[Span]:
    """Without gaps, from the first label to the recording's end."""
    end = math.nextafter(view.end, math.inf)
    if not view.has("truth", "fault"):
        return [Span(view.start, end, NORMAL)]
    names = view.streams["truth"].channels["fault"].labels
    spans: list[Span] = []
    for block in view.blocks("truth", ["time", "fault", *["k"] * view.has("truth", "k")]):
        time, machine = block["time"], injected(block)
        changed = np.zeros(len(time), bool)
        for label in view.notes.labels:
            changed |= ~machine & (time >= label.start) & (time < label.end)
        kinds = np.array([block["fault"], machine, changed])
        for row in np.flatnonzero(np.diff(kinds, prepend=-2).any(0)):
            fault = names[block["fault"][row]]
            span = Span(float(time[row]), end, fault, bool(machine[row]), bool(changed[row]))
            if not spans or spans[-1][2:] != span[2:]:
                spans[-1:] = [*(last._replace(end=span.start) for last in spans[-1:]), span]
    return spans


def correction(spans: list[Span], start: float, end: float, fault: str) -> Label:
    """A time that shows as a span's edge means that edge exactly."""
    edges = {round(edge, DECIMALS): edge for span in spans for edge in span[:2]}
    start, end = (edges.get(round(time, DECIMALS), time) for time in (start, end))
    label = Label(start, end, fault.strip())
    for span in spans:
        if span.injected and span.start < end and start < span.end:
            raise InputError(
                f"The load machine injected {span.fault} from {span.start:.{DECIMALS}f} s to "
                f"{span.end:.{DECIMALS}f} s. Only labels made by hand can be corrected"
            )
    return replace(label, fault=fault_label(label.fault))
