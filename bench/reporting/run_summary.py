"""All that a report says of one run, taken from its recording and bounded in size."""

import json
import math
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import NamedTuple

from bench.analysis.scores import score_view
from bench.analysis.shaft_texts import shaft_lines, stored_fit
from bench.recording.hdf5 import reading
from bench.recording.records import STOPS, WARNINGS, Kind
from bench.reporting import curves
from bench.reporting.stored_tables import judgements, operating_points
from bench.viewing.stored import StoredView
from scenarios.errors import Where
from scenarios.units import shown_unit

_MOST_CAPTURES = 6
_POINT_COLUMNS = {
    "drive_speed": "Speed",
    "drive_iq": "iq",
    "load_torque": "Torque",
    "shaft_power": "Shaft power",
    "supply_voltage": "Supply",
    "supply_current": "Current",
    "efficiency": "Efficiency",
}
_TIMELINE = (Kind.INJECTION, Kind.MARK, Kind.PROMPT, Kind.ANSWER, Kind.END, Kind.SAFE, *STOPS)
_SETUP_TEXTS = {"scenario": "Scenario", "bench": "Bench file", "analysis_bench": "Analysed with"}


class Table(NamedTuple):
    headings: list[tuple[str, str]]  # with their units
    rows: list[tuple[str, list[str]]]  # with their names


class RunSummary:
    def __init__(self, view: StoredView, columns: int, meanwhile: Callable[[], object]) -> None:
        attributes = view.attributes
        self.file, self.name = view.path.name, str(attributes.get("name", view.path.stem))
        self.outcome, self.reason = str(attributes["outcome"]), str(attributes.get("reason", ""))
        self.simulated = bool(attributes["simulated"])
        self.start, self.end, self.faults, self.notes = (
            view.start,
            view.end,
            view.faults,
            view.notes,
        )
        self.origin = view.faults[0].start if view.faults else view.start
        self.unconfirmed = [event.text for event in view.events if event.kind == Kind.UNSAFE]
        self.warnings = [e for e in view.events if e.kind in WARNINGS]
        self.timeline = [event for event in view.events if event.kind in _TIMELINE]
        self.expectations = judgements(view)
        self.verdicts = {name: t.states[-1].verdict for name, t in view.tracks.items() if t.states}
        self.scores = score_view(view)
        self.points = _points_table(view)
        fit = stored_fit(view.texts, str(view.path))
        self.shaft_fit = list(shaft_lines(fit)) if fit else []
        self.figures = {}
        for title, panels in curves.figures(view, columns):
            self.figures[title] = panels
            meanwhile()
        self.capture_count = len(view.captures)
        shown = (
            (name, curves.capture(view, name, columns)) for name in view.captures[:_MOST_CAPTURES]
        )
        times = {event.text: event.time for event in view.events if event.kind == Kind.CAPTURE}
        self.captures = [
            (name.removeprefix("scope/"), times.get(f"/{name}"), panels)
            for name, panels in shown
            if panels
        ]
        with reading(Where(str(view.path))):
            self.facts, self.setup = _facts(view), _setup(view)
        self.texts = {
            title: text for k, title in _SETUP_TEXTS.items() if (text := view.texts.get(k))
        }


def _facts(view: StoredView) -> dict[str, str]:
    attributes, started = view.attributes, view.attributes.get("start_time")
    facts = {
        "Bench": attributes.get("bench"),
        "Started": started and f"{datetime.fromisoformat(started):%Y-%m-%d %H:%M:%S %Z}",
        "Analysed from": attributes.get("analysed_from"),
    }
    return {name: str(value) for name, value in facts.items() if value}


def _setup(view: StoredView) -> list[tuple[str, str]]:
    model = view.model
    origin = model and f"fitted to {'simulated' if model.simulated else 'measured'} runs"
    setup = [
        ("Recording", view.path.name),
        ("Method", view.context.method),
        ("Model", origin or "none, so there are no verdicts"),
        ("Seed", view.attributes.get("seed")),
        ("Software", view.attributes.get("software_version")),
    ]
    parameters = dict(json.loads(view.texts.get("parameters", "{}")))
    setup += [(f"Parameter {name}", value) for name, value in parameters.items()]
    for event in view.events:
        name, _, text = event.text.partition(": ")
        if event.kind in (Kind.IDENTITY, Kind.TARE):
            setup.append(
                (f"Tare of {name}" if event.kind == Kind.TARE else name.capitalize(), text)
            )
    return [(name, str(value)) for name, value in dict(setup).items() if value is not None]


def _points_table(view: StoredView) -> Table:
    columns, units = operating_points(view)
    if {"load_torque", "load_speed"} <= set(columns):
        columns["shaft_power"] = columns["load_torque"] * columns["load_speed"]
        units["shaft_power"] = "W"
    sensors = {key: key.removeprefix("sensors_") for key in columns if key.startswith("sensors_")}
    shown = {
        key: (title, *shown_unit(units[key]))
        for key, title in (_POINT_COLUMNS | sensors).items()
        if key in columns
    }
    cells = [_column(columns[key] / size) for key, (_, _, size) in shown.items()]
    names = [name or str(number) for number, name in enumerate(columns.get("name", ()), 1)]
    return Table(
        [(title, unit.replace("*", "·")) for title, unit, _ in shown.values()],
        [(name, [column[row] for column in cells]) for row, name in enumerate(names)],
    )


def _column(values: Iterable[float]) -> list[str]:
    """Four digits of the largest, and as many decimals for the rest, so that the points line up."""
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0) or 1
    decimals = min(max(3 - math.floor(math.log10(largest)), 0), 6)
    return [f"{value:.{decimals}f}" if math.isfinite(value) else "n/a" for value in values]
