"""A scope capture, read whole, with the spectrum of each channel."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bench.viewing.outline import Array
from bench.viewing.spectrum import LEAST_POINTS, Spectrum, spectrum
from bench.viewing.stored import StoredView
from bench.viewing.view import RunView

Progress = Callable[[], object]


@dataclass(frozen=True)
class Capture:
    summary: str
    units: dict[str, str]
    time_ms: Array  # from the trigger
    traces: dict[str, Array]
    log_frequency: Array
    spectra: dict[str, Spectrum]  # empty if there are too few points


def trigger_time(view: RunView, name: str) -> float:
    return float(view.streams[name].attributes.get("trigger_time", 0.0))


def describe(view: RunView, name: str) -> str:
    title = view.streams[name].attributes.get("name", "")
    number = name.removeprefix("scope/")
    return f"{number}{f' ({title})' if title else ''} at {trigger_time(view, name):.2f} s"


def capture_at(view: RunView, moment: float | None) -> str:
    """The latest that was triggered by then, or else the first."""
    time = math.inf if moment is None else moment
    before = [name for name in view.captures if trigger_time(view, name) <= time]
    return before[-1] if before else view.captures[0]


def capture_reader(view: RunView, name: str, window: str) -> Callable[[Progress], Capture]:
    """The slow part, for a thread. A live view changes under it, so that is copied now."""
    units = {channel: output.units for channel, output in view.streams[name].channels.items()}
    title, trigger = f"Capture {describe(view, name)}", trigger_time(view, name)
    source = view.blocks(name, ["time", *units])
    blocks = source if isinstance(view, StoredView) else iter(list(source))

    def read(progress: Progress) -> Capture:
        pieces = []
        for block in blocks:
            progress()
            pieces.append(block)
        if sum(len(piece["time"]) for piece in pieces) < LEAST_POINTS:
            return Capture(f"{title} has too few points.", units, np.empty(0), {}, np.empty(0), {})
        traces = {key: np.concatenate([piece[key] for piece in pieces]) for key in ("time", *units)}
        time, spectra = traces.pop("time"), {}
        for channel, values in traces.items():
            progress()
            spectra[channel] = spectrum(time, values, window)
        frequency = next(iter(spectra.values())).frequency
        summary = (
            f"{title}, with {len(time):,} points over {1e3 / frequency[0]:.4g} ms. "
            f"The spectrum has a line every {frequency[0]:.4g} Hz, and leaves out the mean."
        )
        return Capture(summary, units, 1e3 * (time - trigger), traces, np.log10(frequency), spectra)

    return read
