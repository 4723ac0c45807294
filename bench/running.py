"""The front of a run: it starts control, follows the journal, and leaves the recording."""

import json
import math
import shutil
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from bench.analysis.follower import Follower, Watcher
from bench.analysis.guests.guest import hosted
from bench.analysis.result import Result
from bench.analysis.warm_up import warm_up
from bench.control.custody import Custody
from bench.control.engine import FLUSH_EVERY, Engine, Job
from bench.control.heat import BrakeHeat
from bench.control.keeper import Keeper
from bench.emulators import served
from bench.planning.plan import Plan
from bench.recording.folder import RunFolder
from bench.recording.journal import JournalWriter
from bench.recording.records import Event, Header, Kind, Record
from bench.version import VERSION
from scenarios.errors import InputError, Where
from scenarios.steps import Prompt


class Run:
    def __init__(
        self,
        plan: Plan,
        out: Path,
        seed: int = 0,
        realtime: bool = False,
        pace: float | None = None,
        ask: Callable[[str], bool] | None = None,
        attended: bool = False,
        lease: float = 5.0,
        still: bool = False,
    ) -> None:
        """A simulated bench runs as fast as it can, unless `realtime` or given a `pace`.

        A pace is simulated seconds per real second. At 0 there is no bound, but one can be set.
        `ask` puts a prompt to a person, from a thread of its own, and returns whether to go on.
        If `attended`, they are also asked whether to do without the drive's command time-out.
        """
        prompt = next((step for step in plan.scenario.steps if isinstance(step, Prompt)), None)
        if prompt and ask is None:
            raise InputError(
                "a prompt needs a person to answer it, and there is none", prompt.where
            )
        if not 0 <= seed < 2**63:
            raise InputError(f"the seed must be from 0 to {2**63 - 1}")
        self.plan, self._out, self._realtime, self._ask = plan, out, realtime, ask
        self._job = Job(
            plan.bench,
            plan.scenario,
            seed=seed,
            pace=pace,
            may_ask=attended and bool(ask),
            lease=lease,
            still=still,
        )
        self._send: Callable[[str], None] = lambda _: None
        self._stop_reason: str | None = None
        self.engine: Engine | None = None  # where control runs in this process
        self.keeper: Keeper | None = None  # where it has its own
        self.beats_itself = True
        """A window turns this off and calls `beat` from its event loop."""

    def stop(self, reason: str) -> None:
        """From any thread or signal handler, at any time."""
        self._stop_reason = self._stop_reason or reason
        self._send(f"stop {reason}")

    def beat(self) -> None:
        self._send("beat")

    def order(self, step: str | None) -> None:
        """Give a manual run a step that `Orders` has accepted or, with None, end it."""
        self._send(f"step {step}" if step else "end")

    def set_pace(self, pace: float) -> None:
        self._job = replace(self._job, pace=pace)
        self._send(f"pace {pace}")

    def execute(self, watch: Watcher = lambda _: None) -> Result:
        """Run to the end. `watch` is given each batch of samples, events and diagnoses."""
        plan, bench = self.plan, self.plan.bench
        with ExitStack() as stack:
            custody = None if bench.simulation else Custody(bench)
            if custody:
                stack.enter_context(custody.claimed())
                custody.check_may_start()
                self._check_cool(custody.heat())
            warm_up(plan.context, plan.streams, plan.model)
            guests = stack.enter_context(hosted(plan.diagnosers, bench.thruster))
            if self._realtime and bench.simulation:
                bench = stack.enter_context(served(bench, self._job.seed))
            started = datetime.now().astimezone()
            name = f"{started:%Y-%m-%d_%H%M%S}_{Path(plan.scenario.file).stem}"
            folder = RunFolder.reserve(self._out, name)
            stack.callback(folder.release)
            self._prepare(folder, self._header(started), custody)
            follower = stack.enter_context(Follower(folder, partial(self._see, watch), guests))

            job = replace(
                self._job,
                bench=bench,
                journal=folder.journal,
                since=Custody.heeded if custody else None,
            )
            events = follower.drain(self._control(job, follower))
            if custody:
                custody.end(events)
            return follower.finish(plan.scenario.file)

    def _control(self, job: Job, follower: Follower) -> list[Event]:
        def follow() -> None:
            if self.beats_itself:
                self.beat()
            try:
                follower.catch_up()
            except OSError as error:
                self._send(f"fail the run cannot be recorded: {error.strerror or error}")

        try:
            if job.bench.simulation and job.pace is None:
                self.engine = Engine(job, after_flush=follow)
                self._attach(self.engine.command)
                return self.engine.run()
            self.keeper = Keeper(job)
            self._attach(self.keeper.child.send)
            return self.keeper.wait(follow)
        finally:
            self._send = lambda _: None

    def _attach(self, send: Callable[[str], None]) -> None:
        self._send = send
        if self._stop_reason:
            self.stop(self._stop_reason)

    def _see(self, watch: Watcher, records: list[Record]) -> None:
        watch(records)
        for record in records:
            if isinstance(record, Event) and record.kind == Kind.PROMPT:
                threading.Thread(target=self._put, args=(record.text,), daemon=True).start()

    def _put(self, question: str) -> None:
        go_on = False
        try:
            go_on = bool(self._ask and self._ask(question))
        finally:
            self._send("answer" if go_on else "stop the prompt was not answered with go")

    def _check_cool(self, heat: float) -> None:
        warmest = self.plan.demands.warmest_start
        if heat > warmest:
            wait = BrakeHeat.of(self.plan.bench.load).time_constant * math.log(heat / warmest)
            raise InputError(
                "the brake is still too warm from earlier runs for this scenario. "
                f"Let it cool for {math.ceil(wait / 60)} min",
                Where(self.plan.bench.file),
            )

    def _prepare(self, folder: RunFolder, header: Header, custody: Custody | None) -> None:
        # The journal, with the head of each stream's record at each flush, and the recording.
        heads = 130 * len(self.plan.streams) * self.plan.scenario.duration / FLUSH_EVERY
        needed = 4 * self.plan.values + heads + 2 * self.plan.file_size
        try:
            if (free := shutil.disk_usage(folder.path).free) < needed:
                raise OSError(
                    f"the run needs {needed / 1e6:.1f} MB and {free / 1e6:.1f} MB is free"
                )
            folder.journal.touch()
            with closing(JournalWriter(folder.journal)) as journal:
                journal.append([header])
                journal.sync()
            if custody:
                custody.begin()
        except OSError as error:
            folder.remove()
            reason = error.strerror or error
            raise InputError(f"cannot record here: {reason}", Where(str(self._out))) from None

    def _header(self, started: datetime) -> Header:
        scenario, bench, model = self.plan.scenario, self.plan.bench, self.plan.model
        attributes = {
            "name": scenario.name,
            "bench": bench.name,
            "simulated": bench.simulated,
            "realtime": bool(self._realtime or not bench.simulation),
            "start_time": started.isoformat(timespec="seconds"),
            "seed": self._job.seed,
            "software_version": VERSION,
        }
        texts = {
            "scenario": scenario.text,
            "parameters": json.dumps(dict(scenario.parameters)),
            "profiles": json.dumps(dict(scenario.profiles)),
            "bench": bench.text,
            "analysis": self.plan.context.to_json(),
        }
        if scenario.is_manual:
            del texts["scenario"]  # It is written at the end, from the orders.
        return Header(attributes, texts, model.to_bytes() if model else b"")
