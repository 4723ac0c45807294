"""The outcome of a run, from its events and judgements."""

from collections.abc import Sequence

from bench.analysis.judge import Judgement
from bench.analysis.methods import STREAMS
from bench.analysis.scores import failures
from bench.recording.records import STOPS, Event, Kind, Outcome


def outcome_of(
    events: Sequence[Event], judgements: Sequence[Judgement]
) -> tuple[Outcome, str | None]:
    """With the reason, unless it passed or failed."""
    stop = next((event for event in events if event.kind in STOPS), None)
    if stop and any(event.kind == Kind.INTERRUPT for event in events):
        return Outcome.INTERRUPTED, stop.text
    unsafe = next((event for event in events if event.kind == Kind.UNSAFE), None)
    if unsafe and (not stop or stop.kind == Kind.ABORT):
        return Outcome.ERROR, unsafe.text
    if stop:
        return STOPS[Kind(stop.kind)], stop.text
    for name, cause in failures(events).items():
        if name in STREAMS:  # A lab's own diagnoser has no say in the outcome.
            return Outcome.ERROR, f"the {name.replace('_', '-')} diagnosis {cause}"
    if any(judgement.passed is False for judgement in judgements):
        return Outcome.FAILED, None
    if unjudged := next((j for j in judgements if j.passed is None), None):
        return Outcome.ERROR, f"{unjudged.expectation}: {unjudged.detail}"
    return Outcome.PASSED, None
