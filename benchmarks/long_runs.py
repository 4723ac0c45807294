"""Long runs for the benchmarks, made by repeating one simulated minute of both kinds of fault."""

from dataclasses import replace

import bench
from bench.recording.records import Kind, Samples
from bench.recording.writer import RecordingWriter
from bench.setup.benchfile import PRESETS
from bench.viewing.stored import StoredView

STEPS = """steps: [surge: 0.4 m/s, hold: 30 s, thrust_loss: 30 %, hold: 15 s,
        fault: entanglement, hold: 15 s]"""


class Minute:
    def __init__(self, folder, rate):
        (scenario := folder / "minute.yaml").write_text(STEPS)
        text = (PRESETS / "reference.yaml").read_text().replace("200 Hz", f"{rate} Hz")
        (setup := folder / "bench.yaml").write_text(text.replace("model: ", f"model: {PRESETS}/"))
        self.plan = bench.check(scenario, setup)
        with StoredView(bench.run(scenario, setup, out=folder).file) as view:
            self.header, self._events = view.header, view.events
            self.streams = list(view.streams.values())
            self._blocks = {name: view.samples(name) for name in view.streams}

    def part(self, start, end):
        """The samples and steps between two times within one minute of the long run."""
        offset = start // 60 * 60
        for event in self._events:
            if event.step >= 0 and start <= event.time + offset < end:
                yield replace(event, time=event.time + offset)
        for name, block in self._blocks.items():
            rows = slice(*block["time"].searchsorted([start - offset, end - offset]))
            own = {key: values[rows] for key, values in block.items()}
            yield Samples(name, own | {"time": own["time"] + offset})

    def write(self, path, minutes):
        writer = RecordingWriter(path)
        for record in (self.header, *self.streams):
            writer.add(record)
        for minute in range(minutes):
            for record in self.part(60 * minute, 60 * minute + 60):
                writer.add(record)
        end = next(event for event in self._events if event.kind == Kind.END)
        writer.add(replace(end, time=60.0 * minutes))
        writer.finish({})
        return path
