"""Has numba compile the diagnosers before a run, so that it never does while a shaft turns."""

from collections.abc import Mapping

import numpy as np

from bench.analysis import methods
from bench.analysis.context import Context
from bench.recording.model import Model
from bench.recording.records import Channels


def warm_up(context: Context, streams: Mapping[str, Channels], model: Model | None) -> None:
    time = np.arange(8) / 5
    for name, stream in methods.STREAMS.items():
        if methods.can_diagnose(name, context, channels := streams.get(stream, {})):
            diagnoser = methods.make_diagnoser(name, context, channels, model)
            diagnoser.update(
                {"time": time} | dict.fromkeys(diagnoser.inputs, time.astype(np.float32))
            )
