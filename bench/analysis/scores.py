"""Scores of a diagnosis against the recorded truth: of one run, or pooled over many."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bench.analysis import intervals, methods
from bench.analysis.intervals import Interval
from bench.analysis.track import Track, Verdict
from bench.analysis.truth import GAP, HEALTHY, Span, Truth
from bench.analysis.verdict_times import alarm_rows, delay_to_lasting
from bench.recording.records import Event, Kind

if TYPE_CHECKING:
    from bench.viewing.view import RunView

NO_VERDICT = "no verdict"
SPEEDS = {"load": ("speed", "rad/s"), "thrust_loss": ("surge_setpoint", "m/s")}  # of an episode
_PASSING = 5.0  # s: a class of thrust loss that is left sooner was only on the way to the next

ReadChannel = Callable[[str, str, float, float], Sequence[float]]
"""The values of a stream's channel between two times."""


@dataclass(frozen=True)
class Episode:
    """One fault. A delay is infinite if it never came."""

    onset: float
    end: float
    truth: Verdict  # a label, or a class of thrust loss in %
    speed: float | None  # at the onset: see `SPEEDS`
    detection_delay: float | None  # None if a fault or an alarm was there already
    right_delay: float  # to the confirmed right verdict that stays to the end


class Estimate(NamedTuple):
    value: float | None  # None where there is nothing to estimate it from
    interval: Interval | None  # 95 %; None where there are too few runs or episodes
    units: int  # how many runs, episodes or alarms it rests on


@dataclass(frozen=True)
class Score:
    kind: str  # "load" or "thrust_loss"
    confusion: Mapping[tuple[Verdict, Verdict], float]  # seconds, by truth and verdict
    episodes: tuple[Episode, ...]
    false_alarms: int
    unscored_seconds: float
    runs: tuple[tuple[float, float], ...]  # the right and the scored seconds of each

    @property
    def seconds(self) -> float:
        return sum(scored for _, scored in self.runs)

    @property
    def healthy_seconds(self) -> float:
        """Only those with a verdict, since no alarm could come in the others."""
        return sum(
            seconds
            for (truth, verdict), seconds in self.confusion.items()
            if truth == HEALTHY[self.kind] and verdict != NO_VERDICT
        )

    @property
    def accuracy(self) -> Estimate:
        """The share of the scored time in which the held verdict was right."""
        right, scored = zip(*self.runs, strict=True)
        interval = intervals.share_over_runs(right, scored)
        return Estimate(sum(right) / sum(scored), interval, len(self.runs))

    @property
    def detected(self) -> Estimate:
        """The share of the faults that raised an alarm."""
        return _share_finite(self._detection_delays)

    @property
    def identified(self) -> Estimate:
        """The share of the faults that got a lasting right verdict."""
        return _share_finite([episode.right_delay for episode in self.episodes])

    @property
    def detection_delay(self) -> Estimate:
        """The median. A missed fault counts as infinitely late."""
        return _median(self._detection_delays)

    @property
    def right_delay(self) -> Estimate:
        return _median([episode.right_delay for episode in self.episodes])

    @property
    def false_alarms_per_hour(self) -> Estimate:
        count, hours = self.false_alarms, self.healthy_seconds / 3600
        if not hours:
            return Estimate(None, None, count)
        return Estimate(count / hours, intervals.poisson(count, hours), count)

    @property
    def _detection_delays(self) -> list[float]:
        return [e.detection_delay for e in self.episodes if e.detection_delay is not None]

    def label(self, verdict: Verdict) -> str:
        return verdict if isinstance(verdict, str) else f"{verdict:g} %"

    def matrix(self) -> tuple[list[str], dict[str, list[float]]]:
        """The confusion matrix in seconds: the verdicts, and a row for each truth."""

        def order(verdict: Verdict) -> tuple[bool, bool, Verdict]:
            return verdict == NO_VERDICT, verdict != HEALTHY[self.kind], verdict

        truths = sorted({truth for truth, _ in self.confusion}, key=order)
        verdicts = sorted({each for pair in self.confusion for each in pair}, key=order)
        rows = {self.label(t): [self.confusion.get((t, v), 0.0) for v in verdicts] for t in truths}
        return [self.label(verdict) for verdict in verdicts], rows

    def to_dict(self) -> dict[str, Any]:
        """For JSON, which has no infinity: a delay that never came is "never"."""
        verdicts, rows = self.matrix()
        figures = ("accuracy", "detected", "detection_delay", "identified", "right_delay")
        plain: dict[str, Any] = _plain(
            {
                "kind": self.kind,
                **{n: getattr(self, n)._asdict() for n in (*figures, "false_alarms_per_hour")},
                "seconds": self.seconds,
                "healthy_seconds": self.healthy_seconds,
                "unscored_seconds": self.unscored_seconds,
                "confusion": {t: dict(zip(verdicts, row, strict=True)) for t, row in rows.items()},
                "episodes": [asdict(episode) for episode in self.episodes],
            }
        )
        return plain


def pool(scores: Iterable[Score]) -> Score:
    """One score of several runs of one kind of diagnosis."""
    scores = list(scores)
    if len({score.kind for score in scores}) != 1:
        raise ValueError("pooling needs one or more scores, all of one kind")
    confusion: dict[tuple[Verdict, Verdict], float] = defaultdict(float)
    for score in scores:
        for pair, seconds in score.confusion.items():
            confusion[pair] += seconds
    return Score(
        scores[0].kind,
        dict(confusion),
        tuple(episode for score in scores for episode in score.episodes),
        sum(score.false_alarms for score in scores),
        sum(score.unscored_seconds for score in scores),
        tuple(run for score in scores for run in score.runs),
    )


def pool_runs(runs: Sequence[Mapping[str, Score]]) -> dict[str, Score]:
    """Each diagnosis, pooled over the runs that scored it."""
    names = dict.fromkeys(name for run in runs for name in run)
    return {name: pool(run[name] for run in runs if name in run) for name in names}


def score_view(view: "RunView") -> dict[str, Score]:
    """By diagnosis. A long live view is scored only over the samples that it still holds."""
    if "truth" not in view.streams:
        return {}
    truth, channels = Truth(view.context, view.model), view.streams["truth"].channels
    known = [name for name in ("fault", "thrust_loss", "delivered") if name in channels]
    for block in view.blocks("truth", ["time", *known]):
        truth.add(block, channels)
    kinds = {track.kind for track in view.tracks.values()}
    for kind in (kind for kind in kinds if methods.STREAMS[kind] in view.streams):
        for block in view.blocks(methods.STREAMS[kind], ["time"]):
            truth.add_inputs(kind, block["time"])
    tracks = {
        name: track
        for name, track in view.tracks.items()
        if name not in methods.VERDICTS or methods.fitted(name, view.context, view.model)
    }

    def read(stream: str, channel: str, start: float, end: float) -> Any:
        return view.samples(stream, start, end, [channel])[channel]

    return score_tracks(tracks, truth, view.events, read)


def end_of_steps(events: Iterable[Event]) -> float:
    """Where diagnosis ends. A log has no such time."""
    ends = (event.time for event in events if event.ends_steps)
    return min(ends, default=math.inf)


def failures(events: Iterable[Event]) -> dict[str, str]:
    """Why each diagnoser was given up, if it was."""
    texts = (event.text.partition(": ") for event in events if event.kind == Kind.FAILURE)
    return {name: cause for name, _, cause in texts}


def score_tracks(
    tracks: Mapping[str, Track], truth: Truth, events: Sequence[Event], read: ReadChannel
) -> dict[str, Score]:
    """Tracks that failed, have no model, or have no time that can be scored are left out."""
    end, failed, scores = end_of_steps(events), failures(events), {}
    for name, track in tracks.items():
        spans = list(truth.spans(track.kind, end))
        if track.calibrated and name not in failed and any(map(_is_scored, spans)):
            scores[name] = _Scorer(track, read).score(spans)
    return scores


class _Scorer:
    def __init__(self, track: Track, read: ReadChannel) -> None:
        self._kind, self._read, self._healthy = track.kind, read, HEALTHY[track.kind]
        self._time, self._verdicts, self._confirmed = track.arrays()
        self._alarmed = self._verdicts != self._healthy
        self._alarms = self._time[alarm_rows(self._alarmed)]

    def score(self, spans: Sequence[Span]) -> Score:
        confusion: dict[tuple[Verdict, Verdict], float] = {}
        false_alarms = 0
        for span in filter(_is_scored, spans):
            assert span.truth is not None
            for verdict, seconds in self._held(span):
                confusion[span.truth, verdict] = confusion.get((span.truth, verdict), 0) + seconds
            if span.truth == self._healthy:
                false_alarms += len(self._alarms_in(span.start, span.end))
        right = sum(seconds for (truth, verdict), seconds in confusion.items() if truth == verdict)
        return Score(
            self._kind,
            confusion,
            tuple(e for faults in self._faulty_times(spans) for e in self._episodes(faults)),
            false_alarms,
            sum(span.end - span.start for span in spans if not _is_scored(span)),
            ((right, sum(confusion.values())),),
        )

    def _held(self, span: Span) -> Iterator[tuple[Verdict, float]]:
        first, stop = self._time.searchsorted([span.start, span.end], "right")
        lengths = np.diff([span.start, *self._time[first:stop], span.end]).tolist()
        for row, seconds in enumerate(lengths, first - 1):
            if seconds > 0:
                yield self._verdicts[row] if row >= 0 else NO_VERDICT, seconds

    def _alarms_in(self, start: float, end: float) -> Any:
        # An alarm at the very moment of a fault has seen nothing of it.
        return self._alarms[slice(*self._alarms.searchsorted([start, end], "right"))]

    def _faulty_times(self, spans: Sequence[Span]) -> list[list[Span]]:
        """Each unbroken time with something wrong, as the faults that follow each other in it."""
        found: list[list[Span]] = []
        for before, span in zip([spans[0], *spans], spans, strict=False):
            faults = found[-1] if found and found[-1][-1].end == span.start else []
            passing = (
                self._kind == "thrust_loss"
                and None not in (before.truth, span.truth)
                and before.end - before.start < _PASSING
            )
            if span.truth == self._healthy:
                if passing and len(faults) > 1 and _is_lighter(faults[-1], faults[-2]):
                    faults.pop()  # It was only on the way back to health.
            elif not faults:
                found.append([span])
            elif passing or before.truth == span.truth:
                delivered = faults[-1].delivered and span.delivered
                faults[-1] = Span(faults[-1].start, span.end, span.truth, delivered)
            else:
                faults.append(span)
        return found

    def _episodes(self, faults: Sequence[Span]) -> Iterator[Episode]:
        first = next((fault for fault in faults if fault.truth is not None), None)
        for fault in filter(_is_scored, faults):
            assert fault.truth is not None
            onset, detection = fault.start, None
            before = self._alarmed[: self._time.searchsorted(onset, "right")][-1:]
            if fault is first and not before.any():
                alarm = next(iter(self._alarms_in(onset, faults[-1].end)), math.inf)
                detection = round(float(alarm) - onset, 6)
            right = self._verdicts == fault.truth
            delay = delay_to_lasting(self._time, right, onset, fault.end, self._confirmed)
            stream, (channel, _) = methods.STREAMS[self._kind], SPEEDS[self._kind]
            speeds = self._read(stream, channel, onset, onset + GAP)
            speed = float(speeds[0]) if len(speeds) and math.isfinite(speeds[0]) else None
            yield Episode(onset, fault.end, fault.truth, speed, detection, round(delay, 6))


def _is_scored(span: Span) -> bool:
    return span.truth is not None and span.delivered


def _is_lighter(loss: Span, other: Span) -> bool:
    return float(loss.truth or 0) < float(other.truth or 0)


def _share_finite(delays: Sequence[float]) -> Estimate:
    if not delays:
        return Estimate(None, None, 0)
    hits = sum(map(math.isfinite, delays))
    return Estimate(hits / len(delays), intervals.binomial(hits, len(delays)), len(delays))


def _median(delays: Sequence[float]) -> Estimate:
    if not delays:
        return Estimate(None, None, 0)
    return Estimate(float(np.median(delays)), intervals.median(delays), len(delays))


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, float):
        return round(value, 6) if math.isfinite(value) else "never"
    return value
