"""A campaign in which every cell has been checked against the bench."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from bench.analysis.guests.contract import Declared
from bench.analysis.guests.guest import find_diagnosers
from bench.analysis.methods import METHODS
from bench.campaigns import diagnoser_code
from bench.campaigns.file import Campaign, Cell, load_campaign
from bench.planning.plan import Plan, make_plan
from bench.recording.model import Model, load_model
from bench.reporting.target import Progress
from bench.setup.benchfile import Bench, load_bench
from bench.version import VERSION
from scenarios.document import Node
from scenarios.errors import InputError, Where
from scenarios.scenario import parse_scenario
from scenarios.steps import Prompt

Point = tuple[str, ...]  # the values of a cell


@dataclass
class CampaignPlan:
    """It keeps no plan for each cell, since each may hold a long profile of its own."""

    campaign: Campaign
    bench: Bench
    model: Model | None
    method: str
    diagnosers: tuple[Declared, ...]
    prompts: bool = False
    durations: dict[Point, float] = field(default_factory=dict)
    peaks: dict[str, Plan] = field(default_factory=dict)  # the runs that ask most of the bench

    def __post_init__(self) -> None:
        self._code_files = diagnoser_code.source_files(self.diagnosers)
        self._code = self._read_code()
        self._profiles: dict[Point, str] = {}

    def check(self, cell: Cell) -> None:
        if (point := _point(cell)) in self.durations:
            return
        plan = self._make(cell)
        self.durations[point], self._profiles[point] = plan.scenario.duration, _profiles(plan)
        self.prompts |= any(isinstance(step, Prompt) for step in plan.scenario.steps)
        for demand in ("speed", "torque"):
            most = self.peaks.setdefault(demand, plan)
            if getattr(plan.demands, demand) > getattr(most.demands, demand):
                self.peaks[demand] = plan

    def duration(self, cells: Iterable[Cell]) -> float:
        return sum(self.durations[_point(cell)] for cell in cells)

    def plan(self, cell: Cell) -> Plan:
        """Profiles and diagnosers are read anew for each run, and must be as they were checked."""
        plan = self._make(cell)
        if (_profiles(plan), self._read_code()) != (self._profiles[_point(cell)], self._code):
            raise InputError(
                "a profile or a diagnoser's code was changed during the campaign. "
                "Undo that to resume, or run the command again to start afresh",
                Where(self.campaign.where.file),
            )
        return plan

    def fingerprint(self) -> str:
        """Of all that can change a result. A campaign's name, comments and maps cannot."""
        campaign = self.campaign
        cells = [(cell.values, cell.seed) for cell in campaign.cells]
        texts = [VERSION, campaign.scenario_text, campaign.fixed, cells, self.bench.text]
        texts += [self.method, self._code, list(self._profiles.values())]
        model = self.model.to_bytes() if self.model else b""
        own = sorted(map(diagnoser_code.identity, self.diagnosers))
        return _digest([json.dumps(texts).encode(), model, *own])

    def _make(self, cell: Cell) -> Plan:
        of = self.campaign
        try:
            scenario = parse_scenario(
                of.scenario_text, of.scenario_file, of.scenario_folder, {**of.fixed, **cell.values}
            )
            return make_plan(scenario, self.bench, self.model, self.method, self.diagnosers)
        except InputError as error:
            raise InputError(f"{cell} is refused: {error}", of.where) from None

    def _read_code(self) -> str:
        with suppress(OSError):
            return _digest(file.read_bytes() for file in self._code_files)
        return "unreadable"


def check_campaign(
    source: str | Path,
    bench: str | Path,
    model: str | Path | None,
    method: str,
    parameters: Mapping[str, str],
    diagnosers: Iterable[str | type | Declared],
    progress: Progress,
) -> CampaignPlan:
    """Touches no hardware. Raises InputError if any cell would be refused."""
    campaign = load_campaign(source, {name: str(value) for name, value in parameters.items()})
    setup = load_bench(bench)
    model = model or setup.model
    checked = CampaignPlan(
        campaign,
        setup,
        load_model(Path(model)) if model else None,
        Node(method, Where("method")).choice(METHODS, "method"),
        find_diagnosers(diagnosers),
    )
    for done, cell in enumerate(campaign.cells):
        progress("checking the cells", done / len(campaign.cells))
        checked.check(cell)
    return checked


def _point(cell: Cell) -> Point:
    return tuple(cell.values.values())


def _profiles(plan: Plan) -> str:
    return _digest(text.encode() for text in plan.scenario.profiles.values())


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()
