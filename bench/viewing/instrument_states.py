"""The state of each instrument, as far as a run's events and samples show it."""

from typing import NamedTuple

from bench.recording.records import Event, Kind
from bench.viewing.live import LiveView
from scenarios.units import show

_READING = {"drive": "speed", "load": "torque", "supply": "voltage"}


class State(NamedTuple):
    text: str
    mood: str  # "idle", "busy", "on", "safe" or "trouble"


class InstrumentStates:
    def __init__(self, view: LiveView) -> None:
        self._view, self._seen = view, 0
        self._states = dict.fromkeys(view.plan.bench.instruments, State("connecting", "busy"))
        self.identities: dict[str, str] = {}

    def update(self) -> dict[str, State]:
        for event in self._view.events[self._seen :]:
            self._take(event)
        self._seen = len(self._view.events)
        return {name: self._with_reading(name, state) for name, state in self._states.items()}

    def end(self) -> None:
        """The run is over, so what has not been confirmed never will be."""
        self.update()
        for name, state in self._states.items():
            if state.mood in ("busy", "on"):
                unsure = name in _READING and bool(self._view.events)
                self._states[name] = (
                    State("UNKNOWN", "trouble") if unsure else State("idle", "idle")
                )

    def _take(self, event: Event) -> None:
        states, (name, _, text) = self._states, event.text.partition(": ")
        if event.kind == Kind.IDENTITY and name in states:
            states[name], self.identities[name] = State("starting", "busy"), text
        elif event.kind == Kind.SAFE and name in states:
            states[name] = State(text, "safe")
        elif event.kind == Kind.UNSAFE and name in states:
            states[name] = State("NOT SAFE", "trouble")
        elif event.ends_steps:
            going = (name for name, state in states.items() if state.mood in ("busy", "on"))
            states |= dict.fromkeys(list(going), State("stopping", "busy"))
        elif event.kind == Kind.ANSWER:
            states |= dict.fromkeys(states, State("starting", "busy"))
        elif event.step >= 0 and event.kind != Kind.PROMPT:
            starting = (name for name, state in states.items() if state.text == "starting")
            states |= dict.fromkeys(list(starting), State("ready", "on"))

    def _with_reading(self, name: str, state: State) -> State:
        if state.mood != "on" or name not in self._view.streams:
            return state
        channels = self._view.streams[name].channels
        channel = _READING.get(name) or next(iter(channels))
        value = self._view.at(name).get(channel)
        if value is None:
            return state
        return State(show(round(value, 2), channels[channel].units).replace("*", " "), "on")
