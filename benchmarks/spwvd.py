"""Times the SPWVD of a 400-sample window beside tftb's, in CPU time.

tftb is optional. It pins an older numpy than this project's, so keep it out of the environment:

    pip install --target benchmarks/peers --no-deps tftb==0.2.0

Only the times are compared. tftb 0.2.0 misplaces the lags, so its output is not that of Eq. 1.
"""

import statistics
import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.signal import hilbert

from diagnosis.thrust_loss.spwvd import spwvd

SAMPLES, TIME_WINDOW, LAG_WINDOW, BINS = 400, 101, 129, 512
TARGET = 200


def cpu_seconds(call: Callable[[], object], calls: int) -> float:
    """The median of five rounds, after a call to warm up. Rounds outlast a coarse CPU clock."""
    call()
    rounds = timeit.repeat(call, timer=time.process_time, repeat=5, number=calls)
    return statistics.median(rounds) / calls


def main() -> None:
    sys.path.append(str(Path(__file__).parent / "peers"))
    signal = np.random.default_rng(0).normal(size=SAMPLES)
    ours = cpu_seconds(lambda: spwvd(signal, TIME_WINDOW, LAG_WINDOW, BINS), calls=200)
    print(f"thrusterbench: {1e3 * ours:.2f} ms")
    try:
        from tftb.processing import smoothed_pseudo_wigner_ville
    except ImportError as error:
        print(f"tftb: not timed ({error}). The top of this script says how to install it.")
        return

    analytic = hilbert(signal - signal.mean())
    windows = {"twindow": np.hamming(TIME_WINDOW), "fwindow": np.hamming(LAG_WINDOW)}
    theirs = cpu_seconds(
        lambda: smoothed_pseudo_wigner_ville(analytic, freq_bins=BINS, **windows), calls=1
    )
    print(f"tftb: {1e3 * theirs:.0f} ms")
    print(f"ratio: {theirs / ours:.0f} (target {TARGET})")


if __name__ == "__main__":
    main()
