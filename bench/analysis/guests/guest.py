"""The run's side of a lab's diagnoser: it is fed from a thread, and given up if it lags."""

import queue
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from bench.analysis.guests.contract import Declared
from bench.child import Child
from bench.recording.records import Event, Kind, Record, Samples
from bench.setup.thruster import Thruster
from diagnosis.protocol import Block
from scenarios.errors import InputError

MOST_LAG = 10.0  # s behind real time
_STARTS_WITHIN = 120.0  # s
# Seconds of samples. Real time gives a diagnoser up before so many wait, so it never waits itself.
_MOST_WAITING = 60


def find_diagnosers(sources: Iterable[str | type | Declared]) -> tuple[Declared, ...]:
    """Each is "package.module:Class", an entry point's name, a class, or one found before."""
    found: dict[str, Declared] = {}
    for source in [sources] if isinstance(sources, str | type) else sources:
        declared = source if isinstance(source, Declared) else _find(source)
        if found.setdefault(declared.name, declared) is not declared:
            raise InputError(f"two diagnosers are named {declared.name}. Rename one")
    return tuple(found.values())


def _find(source: object) -> Declared:
    if isinstance(source, str):
        origin, pickled = source, b""
    elif isinstance(source, type):
        import cloudpickle  # It can carry a class from a script or a notebook.

        origin, pickled = f"{source.__module__}:{source.__name__}", cloudpickle.dumps(source)
    else:
        raise InputError(f"pass the diagnoser's class, and not {source!r}")
    child, declared = _start(origin, pickled, None)
    child.kill()
    child.close()
    return replace(declared, pickled=pickled)


@contextmanager
def hosted(diagnosers: Sequence[Declared], thruster: Thruster) -> Iterator[list["Guest"]]:
    with ExitStack() as stack:
        yield [stack.enter_context(closing(Guest(each, thruster))) for each in diagnosers]


class Guest:
    """Samples go in whole seconds of their own time, so live and offline blocks are the same."""

    def __init__(self, declared: Declared, thruster: Thruster) -> None:
        self._child, self.declared = _start(declared.origin, declared.pickled, thruster)
        self._rest: Block = {}
        self._waiting: queue.Queue[Block | None] = queue.Queue(_MOST_WAITING)
        self._made: queue.SimpleQueue[Record] = queue.SimpleQueue()
        self._failed = False
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def feed(self, block: Block) -> None:
        if self._failed or not len(block["time"]):
            return
        if self._rest:
            block = {name: np.concatenate([self._rest[name], block[name]]) for name in block}
        cuts = np.flatnonzero(np.diff(np.floor(block["time"]))) + 1
        *whole, self._rest = (
            {name: values[start:end] for name, values in block.items()}
            for start, end in zip([0, *cuts], [*cuts, None], strict=True)
        )
        for second in whole:
            self._waiting.put(second)

    def made(self) -> list[Record]:
        """Its rows since the last call, and its failure."""
        return [self._made.get() for _ in range(self._made.qsize())]

    def fail(self, when: float, cause: str) -> None:
        self._failed = True
        self._made.put(Event(when, Kind.FAILURE, f"{self.declared.name}: {cause}"))

    def finish(self) -> None:
        """Wait until it has seen every sample."""
        if self._thread.is_alive():
            for last in [self._rest, None] if self._rest else [None]:
                self._waiting.put(last)
            self._thread.join()

    def close(self) -> None:
        self._child.kill()
        self.finish()
        self._child.close()

    def _work(self) -> None:
        lag = 0.0
        while (block := self._waiting.get()) is not None:
            if self._failed:
                continue
            start, allowed = time.perf_counter(), 1 + MOST_LAG - lag
            slow = f"fell more than {MOST_LAG:g} s behind real time"
            answer = _ask(self._child, block, allowed, slow)
            lag = max(0.0, lag + time.perf_counter() - start - 1)
            if isinstance(answer, str):
                when = float(block["time"][0])
                self.fail(when, f"{answer}, at {when:.0f} s")
            elif answer:
                self._made.put(Samples(f"diagnosis/{self.declared.name}", answer))


def _start(origin: str, pickled: bytes, thruster: Thruster | None) -> tuple[Child, Declared]:
    """Without a thruster, the child only says what the class declares."""
    child = Child("bench.analysis.guests.process", (origin, pickled, thruster))
    answer = _ask(child, None, _STARTS_WITHIN, f"did not start within {_STARTS_WITHIN:g} s")
    if not isinstance(answer, Declared):
        child.kill()
        child.close()
        raise InputError(f"the diagnoser {origin} {answer}")
    return child, answer


def _ask(child: Child, block: Block | None, allowed: float, slow: str) -> Any:
    """The answer or, as text, why there is none."""
    start, timer = time.perf_counter(), threading.Timer(allowed, child.kill)
    timer.start()
    try:
        if block is not None:
            child.post(block)
        answer = child.receive()
    finally:
        timer.cancel()
    if time.perf_counter() - start >= allowed:
        return slow
    return "crashed" if answer is None else answer
