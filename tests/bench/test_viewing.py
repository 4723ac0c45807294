import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import bench
from bench.recording.records import Samples, Stream
from bench.viewing.live import LiveView
from bench.viewing.statistics import statistics
from diagnosis.protocol import Output


def filled(values, block):
    view = LiveView(bench.check("demo"))
    view.add([Stream("drive", {"speed": Output("rad/s")})])
    time = np.arange(len(values)) / 1000
    for start in range(0, len(values), block):
        rows = slice(start, start + block)
        view.add([Samples("drive", {"time": time[rows], "speed": values[rows]})])
    return view


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 590_000), st.integers(300, 50_000))
def test_a_live_view_loses_no_spike_however_old(spike, block):
    values = np.zeros(600_000, np.float32)
    values[spike] = 7
    view = filled(values, block)
    for start, end in ((0, 600), (spike / 1000 - 2, spike / 1000 + 2)):
        time, shown = view.outline("drive", "speed", start, end, 800)
        assert len(time) <= 2 * 803
        assert shown.max() == 7
        assert abs(time[shown.argmax()] - spike / 1000) < 1.5


def test_statistics_are_left_out_where_samples_are_no_longer_kept():
    view = filled(np.arange(200_000, dtype=np.float32), 5000)
    assert np.isnan(statistics(view, "drive", "speed", 10, 195).mean)
    assert statistics(view, "drive", "speed", 190, 195).mean == 192_500
