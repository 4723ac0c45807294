"""A scenario file, read into one flat list of steps."""

import json
import os
import re
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

from scenarios.document import Node, match_word, parse_yaml, read_text
from scenarios.errors import InputError, Where, suggest
from scenarios.step_syntax import SYNTAX
from scenarios.steps import Manual, Profile, Step

LIBRARY = Path(__file__).parent / "library"
MAX_STEPS = 100_000
MAX_VALUES = 1_000_000  # in all steps and loops, with parameters filled in
MAX_DURATION = 30 * 86_400.0
MAX_PROFILE_BYTES = 50_000_000  # of all its profiles


@dataclass(frozen=True)
class Scenario:
    name: str
    description: str
    file: str
    steps: tuple[Step, ...]  # loops unrolled, parameters filled in
    text: str
    parameters: Mapping[str, str]
    profiles: Mapping[str, str]  # the text of each, as CSV

    @property
    def duration(self) -> float:
        """With every `wait_until` at its longest, and prompts answered at once."""
        return sum(step.duration for step in self.steps)

    @property
    def is_manual(self) -> bool:
        return any(isinstance(step, Manual) for step in self.steps[:1])


def library_names(library: Path = LIBRARY) -> list[str]:
    return sorted(path.stem for path in library.glob("*.yaml"))


def find_file(source: str | Path, library: Path = LIBRARY, kind: str = "scenario") -> Path:
    """That file or, if there is none, the library's of that name."""
    if os.path.isfile(source):  # noqa: PTH113 (also for a name that no file can have)
        return Path(source)
    names = library_names(library)
    if name := match_word(str(source), names):
        return library / f"{name}.yaml"
    advice = suggest(str(source), names)
    raise InputError(f"no such file or library {kind}. {advice}", Where(str(source)))


def load_scenario(source: str | Path, parameters: Mapping[str, str] | None = None) -> Scenario:
    """Read a file or a library scenario. `parameters` replace the file's own values."""
    path = find_file(source)
    file = path.name if path.parent == LIBRARY else str(source)
    return parse_scenario(read_text(path), file, path.parent, parameters)


def parse_scenario(
    text: str,
    file: str = "scenario",
    folder: Path = Path(),
    parameters: Mapping[str, str] | None = None,
) -> Scenario:
    root = parse_yaml(text, file)
    if isinstance(root.value, list):
        root.fail("write 'steps:' on the line above the list of steps")
    fields = root.fields(["steps"], ["name", "description", "parameters"])
    fields = {key: node for key, node in fields.items() if node.value or key == "steps"}
    values = dict(fields["parameters"].entries()) if "parameters" in fields else {}
    for name, value in (parameters or {}).items():
        if name not in values:
            advice = suggest(name, values) if values else "Declare it under 'parameters'"
            raise InputError(f"there is no parameter '{name}' to set. {advice}", Where(file))
        is_list = value.lstrip().startswith("[")
        values[name] = parse_yaml(value, name) if is_list else Node(value.strip(), Where(name))
    reader = _Reader(folder)
    resolved = reader.resolve(values)
    steps = reader.read(fields["steps"], resolved)
    scenario = Scenario(
        name=fields["name"].filled(resolved).text() if "name" in fields else Path(file).stem,
        description=fields["description"].text() if "description" in fields else "",
        file=file,
        steps=steps,
        text=text,
        parameters={name: written(node) for name, node in values.items()},
        profiles=reader.profile_texts,
    )
    if scenario.duration > MAX_DURATION:
        fields["steps"].fail(f"they take longer than the limit of {MAX_DURATION / 86_400:g} days")
    return scenario


def parse_step(line: str) -> Step:
    """One step, written as it would be after the '- ' in a file."""
    return parse_scenario(f"steps:\n  - {line}").steps[0]


def written(node: Node) -> str:
    """On one line, as `--set` would take it."""
    if isinstance(node.value, dict):
        return "{" + ", ".join(f"{k}: {_item(v)}" for k, v in node.value.items()) + "}"
    if isinstance(node.value, list):
        return "[" + ", ".join(map(_item, node.value)) + "]"
    return node.value


def _item(node: Node) -> str:
    """Quoted where a comma or the like would give it another meaning between brackets."""
    if isinstance(node.value, str) and not re.fullmatch(r"-?[\w$.+][\w$.+ */^%-]*", node.value):
        return json.dumps(node.value, ensure_ascii=False)
    return written(node)


class _Pending(NamedTuple):
    """A step whose loops are unrolled, but whose values have not been read."""

    kind: str
    body: Node
    parameters: Mapping[str, Node]


class _Reader:
    LOOPS: ClassVar = {"repeat": ("times", "steps"), "for_each": ("name", "in", "steps")}
    KINDS = (*SYNTAX, "profile", *LOOPS)

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._profiles: dict[str, Profile] = {}
        self.profile_texts: dict[str, str] = {}
        self._pending: list[_Pending] = []
        self._shapes: dict[int, tuple[str, Node, dict[str, Node]]] = {}  # by the id of a step
        self._room = MAX_VALUES

    def resolve(self, parameters: Mapping[str, Node]) -> dict[str, Node]:
        """A parameter may use those above it."""
        resolved: dict[str, Node] = {}
        for name, node in parameters.items():
            resolved[name] = self._filled(node, resolved)
        return resolved

    def read(self, node: Node, parameters: dict[str, Node]) -> tuple[Step, ...]:
        # Unrolling is cheap and comes first, so that too many steps are refused at once.
        self._unroll(node, ChainMap({}, parameters))
        read: dict[int, tuple[Step, int]] = {}  # `repeat` lists the same step many times
        for pending in self._pending:
            if id(pending) in read:
                self._spend(read[id(pending)][1], pending.body)
                continue
            room, body = self._room, self._filled(pending.body, pending.parameters)
            step = self._profile(body) if pending.kind == "profile" else SYNTAX[pending.kind](body)
            read[id(pending)] = step, room - self._room
        return tuple(read[id(pending)][0] for pending in self._pending)

    def _unroll(self, node: Node, parameters: ChainMap[str, Node]) -> None:
        for item in node.items():
            if id(item) not in self._shapes:
                kind, body = self._kind(item)
                fields = body.fields(self.LOOPS[kind]) if kind in self.LOOPS else {}
                self._shapes[id(item)] = kind, body, fields
            kind, body, fields = self._shapes[id(item)]
            if kind == "repeat":
                self._repeat(body, fields, parameters)
            elif kind == "for_each":
                self._for_each(fields, parameters)
            else:
                self._make_room(1, body)
                self._pending.append(_Pending(kind, body, parameters))

    def _kind(self, item: Node) -> tuple[str, Node]:
        if not item.is_mapping or not item.value:
            item.fail("write each step like '- hold: 5 s', with a space after the colon")
        (written, body), *others = item.entries().items()
        kind = match_word(written, self.KINDS)
        if kind is None:
            raise InputError(
                f"unknown step '{written}'. {suggest(written, self.KINDS)}", body.where
            )
        if others:
            key, extra = others[0]
            raise InputError(
                f"a step has one key. Put '- ' before '{key}' to make it a step of its own, "
                f"or move it inside: '{kind}: {{..., {key}: ...}}'",
                extra.where,
            )
        return kind, body

    def _repeat(self, node: Node, fields: dict[str, Node], parameters: ChainMap[str, Node]) -> None:
        times = self._filled(fields["times"], parameters).integer(low=1)
        first = len(self._pending)
        self._unroll(fields["steps"], parameters)
        self._make_room((len(self._pending) - first) * (times - 1), node)
        self._pending += self._pending[first:] * (times - 1)

    def _for_each(self, fields: dict[str, Node], parameters: ChainMap[str, Node]) -> None:
        name = fields["name"].text().removeprefix("$")
        looped, declared = parameters.maps  # Never more, so that depth does not slow a look-up.
        for value in self._filled(fields["in"], parameters).items():
            self._unroll(fields["steps"], ChainMap({**looped, name: value}, declared))

    def _filled(self, node: Node, parameters: Mapping[str, Node]) -> Node:
        filled = node.filled(parameters)
        self._spend(filled.size(self._room), node)
        return filled

    def _spend(self, values: int, node: Node) -> None:
        self._room -= values
        if self._room < 0:
            node.fail(f"the scenario expands past the limit of {MAX_VALUES} values")

    def _make_room(self, count: int, node: Node) -> None:
        if len(self._pending) + count > MAX_STEPS:
            node.fail(f"the scenario expands past the limit of {MAX_STEPS} steps")

    def _profile(self, node: Node) -> Step:
        from scenarios.profile import COLUMNS, read_profile  # pandas is slow to load
        from scenarios.table import table_text

        name = node.text()
        if name not in self._profiles:
            path = node.path(self._folder)
            if not os.path.isfile(path):  # noqa: PTH113
                node.fail(f"there is no file '{path}'. Paths are relative to the scenario")
            self.profile_texts[name] = table_text(path, COLUMNS, MAX_PROFILE_BYTES + 1)
            if sum(map(len, self.profile_texts.values())) > MAX_PROFILE_BYTES:
                node.fail(f"the profiles pass the limit of {MAX_PROFILE_BYTES / 1e6:g} MB in all")
            self._profiles[name] = read_profile(path, node)
        read = self._profiles[name]
        return Profile(name, read.times, read.speeds, where=node.where, duration=read.duration)
