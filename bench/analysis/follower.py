"""Follows a journal into a recording: while it is being written, or after a crash."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from bench.analysis.guests.guest import Guest
from bench.analysis.pipeline import Pipeline
from bench.analysis.result import Result
from bench.recording.folder import RunFolder
from bench.recording.journal import JournalReader
from bench.recording.orders import as_scenario
from bench.recording.records import STOPS, Event, Header, Kind, Outcome, Record, Samples

Watcher = Callable[[list[Record]], object]
_BATCH = 200  # records: a follower that is behind still lets its caller send heartbeats


class Follower:
    def __init__(
        self, folder: RunFolder, watch: Watcher = lambda _: None, guests: Sequence[Guest] = ()
    ) -> None:
        self._folder, self._watch, self._guests = folder, watch, guests
        self._journal = JournalReader(folder.journal)
        header = next(self._journal.read(), None)
        self.header = header if isinstance(header, Header) else None
        self._pipeline: Pipeline | None = None
        self._failure: Exception | None = None  # With one, the journal is kept.
        self._readable = True
        self._events: list[Event] = []
        self._latest = 0.0

    def catch_up(self) -> bool:
        """Take the next records; True if there were any. Raises the first failure."""
        try:
            records = list(islice(self._journal.read(), _BATCH)) if self._readable else []
        except OSError as error:
            self._failure, self._readable = self._failure or error, False
            raise
        self._take(records)
        return bool(records)

    def drain(self, unwritten: Sequence[Event] = (), recovering: bool = False) -> list[Event]:
        """Take the rest, then the events that never reached the journal. Returns every event."""
        more = True
        while more:
            with suppress(OSError):
                more = self.catch_up()
        whole = any(event.kind == Kind.CLOSED for event in self._events)
        late = [replace(event, time=max(event.time, self._latest)) for event in unwritten]
        cut_off = any(event.kind == Kind.INTERRUPT for event in (*self._events, *late))
        if (recovering or not whole) and not cut_off:
            cause = (
                "the run had ended, but was recovered from its journal"
                if whole
                else "the run was cut off"
            )
            late.append(Event(self._latest, Kind.INTERRUPT, cause))
        with suppress(OSError):
            self._take(late)
        return self._events

    def finish(self, source: str) -> Result:
        """After `drain`."""
        if self._failure:
            return self._unconverted(source, self._failure)
        try:
            if self.header and "scenario" not in self.header.texts:
                self._started().take(Header({}, {"scenario": as_scenario(self._events)}))
            result = self._started().finish(source)
            self._journal.close()
            return replace(result, file=self._folder.publish())
        except OSError as error:
            return self._unconverted(source, error)

    def _take(self, records: Sequence[Record]) -> None:
        for record in records:
            if isinstance(record, Event):
                self._events.append(record)
                self._latest = max(self._latest, record.time)
            elif isinstance(record, Samples) and len(record.block["time"]):
                self._latest = max(self._latest, float(record.block["time"][-1]))
        if self._failure:
            return
        try:
            pipeline = self._started()
            made = [each for record in records for each in pipeline.take(record)]
        except Exception as error:
            self._failure = error
            raise
        if made:
            self._watch(made)

    def _started(self) -> Pipeline:
        assert self.header
        self._pipeline = self._pipeline or Pipeline(self.header, self._folder.draft, self._guests)
        return self._pipeline

    def _unconverted(self, source: str, error: Exception) -> Result:
        assert self.header
        stop = next((f"{event.text}. " for event in self._events if event.kind in STOPS), "")
        cause = getattr(error, "strerror", None) or error
        return Result(
            source,
            Outcome.INTERRUPTED,
            self.header.attributes["simulated"],
            reason=f"{stop}The recording could not be written: {cause}. "
            f"The data is kept in {self._folder.path}, and the next run there recovers it",
            unconfirmed=[event.text for event in self._events if event.kind == Kind.UNSAFE],
        )

    def __enter__(self) -> "Follower":
        return self

    def __exit__(self, *_: object) -> None:
        self._journal.close()
        if self._pipeline:
            self._pipeline.discard()
        self._folder.draft.unlink(missing_ok=True)


def recover(out: Path) -> Iterator[Result]:
    """Make a recording of every run in the folder that was cut off."""
    for folder in RunFolder.abandoned(out):
        result, source = None, str(folder.path)
        with Follower(folder) as follower:
            if follower.header and not folder.target.exists():
                try:
                    follower.drain(recovering=True)
                    result = follower.finish(source)
                except Exception as error:  # One bad journal must not block every later run.
                    reason = f"{source} could not be recovered, and is left as it is: {error}"
                    result = Result(source, Outcome.INTERRUPTED, False, reason=reason)
        if result:
            yield result
        # The recording is whole already, or the run died before it began.
        elif folder.target.exists() or not folder.journal.stat().st_size:
            folder.remove()
