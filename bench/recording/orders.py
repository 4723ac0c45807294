"""The orders of a manual run, as a scenario that repeats it."""

from collections.abc import Sequence

from bench.recording.records import Event, Kind


def as_scenario(events: Sequence[Event]) -> str:
    steps, before = [], 0.0
    for event in events:
        if event.kind != Kind.ORDER and not event.ends_steps:
            continue
        if (time := round(event.time, 2)) > before:
            steps.append(f"hold: {round(time - before, 2)} s")
            before = time
        if event.ends_steps:
            break
        steps.append(event.text)
    lines = "".join(f"  - {step}\n" for step in steps or ["hold: 0 s"])
    return f"description: Recorded under manual control.\nsteps:\n{lines}"
