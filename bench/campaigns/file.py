"""A campaign file, read into its cells."""

import itertools
import math
import os
import random
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from bench.campaigns.sweeps import MAX_CELLS, Sweep, read_count, read_sweep, read_value
from scenarios.document import Node, match_word, parse_yaml, read_text
from scenarios.errors import InputError, Where, suggest
from scenarios.scenario import LIBRARY, find_file, library_names

CAMPAIGNS = LIBRARY / "campaigns"
MOST_LEVELS = 12  # along one side of a map
_MAY_BE_EMPTY = ("name", "description", "parameters")
_KEYS = (*_MAY_BE_EMPTY, "grid", "random", "draws", "seeds", "first_seed", "map")
_MAP_ORDER = {"rpm": 0, "m/s": 0, "%": 1, None: 3}  # speed across, severity down, words apart


@dataclass(frozen=True)
class Cell:
    """One run."""

    number: int  # from 1
    values: Mapping[str, str]  # of the parameters that vary
    seed: int

    def __str__(self) -> str:
        values = "".join(f"{name}={value}, " for name, value in self.values.items())
        return f"cell {self.number} ({values}seed {self.seed})"


@dataclass(frozen=True)
class Campaign:
    name: str
    description: str
    where: Where  # of what gives the cells their values
    text: str
    scenario_file: str
    scenario_folder: Path
    scenario_text: str
    fixed: Mapping[str, str]
    sweeps: tuple[Sweep, ...]
    mapped: tuple[Sweep, ...]  # across, down, and one map for each value
    cells: tuple[Cell, ...]


def load_campaign(source: str | Path, parameters: Mapping[str, str]) -> Campaign:
    """Read a file or a shipped campaign. `parameters` replace those that do not vary."""
    path = find_file(source, CAMPAIGNS, "campaign")
    file, text = path.name if path.parent == CAMPAIGNS else str(source), read_text(path)
    root = parse_yaml(text, file)
    if root.is_mapping and "steps" in root.entries():
        root.fail("this is a scenario. Use 'run', or name it after 'scenario:' in a campaign file")
    fields = root.fields(["scenario"], _KEYS)
    fields = {k: node for k, node in fields.items() if node.value or k not in _MAY_BE_EMPTY}
    scenario = _find_scenario(fields["scenario"], path.parent)
    scenario_file = scenario.name if scenario.parent == LIBRARY else str(scenario)
    scenario_text = read_text(scenario)

    fixed, grid, drawn = (
        fields[key].entries() if key in fields else {} for key in ("parameters", "grid", "random")
    )
    fixed = fixed | {name: Node(value, Where(file), name) for name, value in parameters.items()}
    _check_names([*grid.values(), *drawn.values(), *fixed.values()], scenario_text, scenario_file)
    if bool(drawn) != ("draws" in fields):
        fields["random" if drawn else "draws"].fail("write both 'random:' and 'draws: N'")
    where = fields.get("grid", fields.get("random", root)).where
    crossed = [read_sweep(node, drawn=False) for node in grid.values()]
    sampled = [read_sweep(node, drawn=True) for node in drawn.values()]
    return Campaign(
        name=fields["name"].text() if "name" in fields else path.stem,
        description=fields["description"].text() if "description" in fields else "",
        where=where,
        text=text,
        scenario_file=scenario_file,
        scenario_folder=scenario.parent,
        scenario_text=scenario_text,
        fixed={name: read_value(node) for name, node in fixed.items()},
        sweeps=(*crossed, *sampled),
        mapped=_mapped(fields.get("map"), [*crossed, *sampled]),
        cells=_cells(fields, crossed, sampled, where),
    )


def _find_scenario(node: Node, folder: Path) -> Path:
    if name := match_word(node.text(), library_names()):
        return LIBRARY / f"{name}.yaml"
    if not os.path.isfile(path := node.path(folder)):  # noqa: PTH113
        advice = suggest(node.text(), library_names())
        node.fail(f"there is no file '{path}', and no such library scenario. {advice}")
    return path


def _check_names(nodes: list[Node], scenario_text: str, scenario_file: str) -> None:
    sections = parse_yaml(scenario_text, scenario_file).entries()
    key = match_word("parameters", sections)
    declared = sections[key].entries() if key and sections[key].value else {}
    seen = set()
    for node in nodes:
        if node.key not in declared:
            advice = suggest(node.key, declared) if declared else "Declare it under 'parameters'"
            node.fail(f"{scenario_file} has no such parameter. {advice}")
        if node.key in seen:
            node.fail("the campaign already varies this parameter. Give it its values once")
        seen.add(node.key)


def _cells(
    fields: Mapping[str, Node], crossed: list[Sweep], sampled: list[Sweep], where: Where
) -> tuple[Cell, ...]:
    if "seeds" in fields and not isinstance(fields["seeds"].value, str):
        fields["seeds"].fail("write how many, like 'seeds: 5'. They count up from 'first_seed'")
    seeds, draws = (read_count(fields[key]) if key in fields else 1 for key in ("seeds", "draws"))
    first = fields["first_seed"].integer() if "first_seed" in fields else 0
    if first > 10**15:
        fields["first_seed"].fail("write at most 1e15")
    if math.prod(len(sweep.values) for sweep in crossed) * draws * seeds > MAX_CELLS:
        raise InputError(f"this gives more than the limit of {MAX_CELLS} cells", where)
    generator = random.Random(first)
    points = [
        {sweep.name: value for sweep, value in zip(crossed, values, strict=True)}
        | {sweep.name: sweep.draw(generator) for sweep in sampled}
        for _ in range(draws)
        for values in itertools.product(*(sweep.values for sweep in crossed))
    ]
    # No two cells share a seed, since the intervals take runs to be independent. Every point
    # comes once before any comes again, so that half a campaign already covers the map.
    return tuple(Cell(n + 1, values, first + n) for n, values in enumerate(points * seeds))


def _mapped(node: Node | None, sweeps: list[Sweep]) -> tuple[Sweep, ...]:
    fitting = {s.name: s for s in sweeps if s.unit is not None or len(s.values) <= MOST_LEVELS}
    if node is None:
        varied = [sweep for sweep in fitting.values() if len(sweep.values) != 1]
        return tuple(sorted(varied, key=lambda sweep: _MAP_ORDER.get(sweep.unit, 2))[:3])
    names = [item.choice(fitting, "parameter to map named") for item in node.items()]
    if len(names) > 3 or len(set(names)) < len(names):
        node.fail("name up to three different parameters: across, down, and one map for each")
    return tuple(fitting[name] for name in names)
