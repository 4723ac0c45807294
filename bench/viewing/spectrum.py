"""The amplitude spectrum of an evenly sampled trace, with its peak and rms."""

import math
from dataclasses import dataclass

import numpy as np

from bench.viewing.outline import Array

WINDOWS = {"Hann": "hann", "Flat top": "flattop", "Blackman": "blackman", "Rectangular": "boxcar"}
LEAST_POINTS = 8
_FLOOR = 1e-7  # of the peak: what float32 samples can resolve


@dataclass(frozen=True)
class Spectrum:
    """Without 0 Hz. A sine on a bin reads as its amplitude."""

    frequency: Array
    amplitude: Array
    peak_frequency: float  # NaN for a flat trace
    mean: float
    rms: float  # with the mean

    @property
    def decibels(self) -> Array:
        """Relative to an amplitude of one unit."""
        floor = _FLOOR * (self.amplitude.max() or 1.0)
        levels: Array = 20 * np.log10(np.maximum(self.amplitude, floor))
        return levels


def spectrum(time: Array, values: Array, window: str = "Hann") -> Spectrum:
    """Of `LEAST_POINTS` or more. A sample that is not finite counts as the mean."""
    from scipy.signal import get_window

    known = values[np.isfinite(values)].astype(float) if np.isfinite(values).any() else np.zeros(1)
    mean, rms = float(known.mean()), math.sqrt(np.square(known).mean())
    taper = get_window(WINDOWS[window], len(values))
    # Without its mean, a large offset cannot leak over a small ripple.
    varying = np.nan_to_num(values.astype(float) - mean, posinf=0, neginf=0)
    amplitude = 2 * abs(np.fft.rfft(varying * taper))[1:] / taper.sum()
    amplitude[-1] /= 1 if len(values) % 2 else 2  # The Nyquist bin has no mirror image.
    step = (len(time) - 1) / (len(time) * float(time[-1] - time[0]))
    peak = step * (1 + _summit(amplitude)) if np.ptp(known) else math.nan
    return Spectrum(step * np.arange(1, len(amplitude) + 1), amplitude, peak, mean, rms)


def _summit(amplitude: Array) -> float:
    """The highest place, between bins, by a parabola through the logarithms."""
    top = int(amplitude.argmax())
    if not 0 < top < len(amplitude) - 1:
        return top
    before, at, after = np.log(np.maximum(amplitude[top - 1 : top + 2], _FLOOR * amplitude[top]))
    bend = before - 2 * at + after
    return top + float((before - after) / (2 * bend)) if bend < 0 else top
