"""What a lab's diagnoser declares, and the checks that hold it to that."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench.analysis.methods import STREAMS, VERDICTS
from bench.recording.records import Channels
from diagnosis.protocol import NO_VERDICT, Block, Output
from scenarios.errors import InputError, suggest
from scenarios.steps import NORMAL

_GIVE_THE_FAULT_AWAY = ("speed_command", "torque_command")
_NAME = re.compile(r"[A-Za-z_][\w-]{0,59}", re.ASCII)


class Breach(Exception):
    """The diagnoser does not keep the contract. The message follows its name."""


@dataclass(frozen=True)
class Declared:
    name: str
    origin: str  # as the user named it
    stream: str
    inputs: tuple[str, ...]
    outputs: Channels
    pickled: bytes = b""  # the class, where a program passed one

    def lacks(self, channels: Channels | None) -> str | None:
        """Why it cannot work on a stream with these channels."""
        if channels is None:
            return f"reads the stream '{self.stream}', and there is none"
        usable = [name for name in channels if name not in _GIVE_THE_FAULT_AWAY]
        for name in self.inputs:
            if name not in usable:
                return f"reads '{name}', which '{self.stream}' lacks. {suggest(name, usable)}"
        return None

    def check_fits(self, streams: Mapping[str, Channels]) -> None:
        if lack := self.lacks(streams.get(self.stream)):
            raise InputError(f"the diagnoser {self.name} {lack}")


def declare(cls: Any, name: str, origin: str) -> Declared:
    if lacking := [part for part in ("inputs", "outputs", "update") if not hasattr(cls, part)]:
        raise Breach(f"is no diagnoser: it lacks {', '.join(lacking)}")
    inputs, outputs = cls.inputs, cls.outputs
    if not isinstance(inputs, tuple | list) or not all(isinstance(each, str) for each in inputs):
        raise Breach("needs a class attribute like inputs = ('speed', 'iq')")
    if not isinstance(outputs, Mapping) or not all(isinstance(o, Output) for o in outputs.values()):
        raise Breach("needs a class attribute like outputs = {'verdict': Output(labels=(...))}")
    kinds = [kind for kind, column in VERDICTS.items() if column in outputs]
    if len(kinds) != 1:
        raise Breach("needs one output named 'verdict' (load faults) or 'percent' (thrust loss)")
    if kinds == ["load"] and NORMAL not in outputs["verdict"].labels:
        raise Breach(f"needs '{NORMAL}' among the labels of its verdict")
    if kinds == ["thrust_loss"] and outputs["percent"].labels:
        raise Breach("must give 'percent' as numbers, without labels")
    for each in (name, *outputs):
        if not _NAME.fullmatch(str(each)) or each == "time" or name in VERDICTS:
            raise Breach(f"cannot store anything under the name '{each}'. Choose another")
    stream = str(getattr(cls, "stream", STREAMS[kinds[0]]))
    if stream.partition("/")[0] in ("truth", "scope") or set(inputs) & set(_GIVE_THE_FAULT_AWAY):
        raise Breach("may read only measured streams: no truth, command or capture")
    # As plain text, since the run's process cannot import a lab's types.
    plain = {str(k): Output(str(o.units), tuple(map(str, o.labels))) for k, o in outputs.items()}
    measured = tuple(str(each) for each in inputs if each != "time")
    return Declared(name, origin, stream, measured, plain | {"confirmed": Output()})


def as_rows(declared: Declared, given: Any, first: float, last: float) -> Block | None:
    """What `update` returned for the samples from `first` to `last`, as it is stored."""
    if given is None:
        return None
    wanted = ["time", *(name for name in declared.outputs if name != "confirmed")]
    if not hasattr(given, "keys") or any(name not in given for name in wanted):
        raise Breach(f"must return None, or a mapping with {', '.join(wanted)}")
    time = np.ravel(given["time"]).astype(float)
    if not len(time):
        return None
    # An earlier stamp would flatter its delay.
    if not (np.diff([first, *time, last]) >= 0).all():
        raise Breach("must stamp its rows, in order, with times from the block that it was given")
    rows = {"time": time}
    for name, output in declared.outputs.items():
        values = np.ravel(given.get(name, True))
        if len(values) not in (1, len(time)):
            raise Breach(f"returned {len(values)} values of '{name}' for {len(time)} times")
        values = _codes(values, name, output.labels) if output.labels else values.astype("f4")
        rows[name] = np.broadcast_to(values, time.shape)
    if "percent" in rows and ((rows["percent"] < 0) | (rows["percent"] > 100)).any():
        raise Breach("returned a 'percent' outside 0 to 100")
    return rows


def _codes(values: Any, name: str, labels: tuple[str, ...]) -> Any:
    known: dict[object, int] = {code: code for code in range(NO_VERDICT, len(labels))}
    known |= {label: code for code, label in enumerate(labels)}
    try:
        return np.array([known[value] for value in values.tolist()], np.int16)
    except KeyError as error:
        raise Breach(f"returned {error} as '{name}', which is not among its labels") from None
