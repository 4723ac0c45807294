"""A recording's `/truth` with corrected labels laid over it, read in slices as datasets are."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.recording.notes import Label
from bench.recording.records import Stream
from diagnosis.protocol import Block, Output
from scenarios.steps import NAMED_FAULTS, NORMAL, UNKNOWN

_NUMBERS = ("k", "B", "thrust_loss")


def injected(truth: Block) -> NDArray[np.bool_]:
    """The rows whose fault the load machine made. Only of those is the law known."""
    if "k" not in truth:
        return np.zeros(len(truth["time"]), bool)
    return np.asarray(np.isfinite(truth["k"]) & (truth["fault"] > 0))


def corrected(
    stream: Stream, datasets: Mapping[str, Any], labels: Sequence[Label]
) -> tuple[Stream, dict[str, Any]]:
    """Truth that has no `fault` gains one, which is normal outside the labels."""
    own = stream.channels.get("fault", Output(labels=(NORMAL, *NAMED_FAULTS, UNKNOWN))).labels
    names = tuple(dict.fromkeys([*own, *(label.fault for label in labels)]))
    spans = [(label.start, label.end, names.index(label.fault)) for label in labels]
    changed = ["fault", *(name for name in _NUMBERS if "k" in datasets)]
    return (
        Stream(stream.name, {**stream.channels, "fault": Output(labels=names)}, stream.attributes),
        {**datasets, **{name: _Corrected(name, datasets, spans) for name in changed}},
    )


class _Corrected:
    def __init__(
        self, name: str, datasets: Mapping[str, Any], spans: Sequence[tuple[float, float, int]]
    ) -> None:
        self._name, self._datasets, self._spans = name, datasets, spans

    def __len__(self) -> int:
        return len(self._datasets["time"])

    def __getitem__(self, rows: int | slice) -> Any:
        if not isinstance(rows, slice):
            return self[rows : rows + 1 or None][0]
        wanted = {"time", "fault", "k", self._name} & set(self._datasets)
        truth = {name: self._datasets[name][rows] for name in wanted}
        time, by_hand = truth["time"], ~injected(truth)
        fault = truth.get("fault", np.zeros(len(time), np.int16))
        for start, end, code in self._spans:
            fault[by_hand & (time >= start) & (time < end)] = code
        if self._name == "fault":
            return fault
        # As under a mark: nobody knows the law of a fault made by hand.
        return np.where(by_hand & (fault > 0), np.float32("nan"), truth[self._name])
