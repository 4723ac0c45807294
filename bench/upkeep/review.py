"""What is wrong with a bench that is being edited, by the key that causes it."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, make_dataclass
from functools import cache
from typing import Any, get_args, get_type_hints

from bench.recording.model import load_model
from bench.setup.bench_draft import Draft, Key
from bench.setup.benchfile import Bench, parse_bench
from bench.setup.limits import KEYS, Limits, read_limits
from bench.setup.questions import Group, Question, ask_about
from bench.setup.settings import build
from bench.upkeep.unknown_motor import UnknownMotor
from scenarios.document import Node, match_word, parse_yaml
from scenarios.errors import InputError, Where
from scenarios.units import show


@dataclass
class Review:
    missing: list[Key] = field(default_factory=list)  # required, and not answered
    errors: dict[Key, str] = field(default_factory=dict)
    bench: Bench | None = None  # once it can run scenarios
    motor: UnknownMotor | None = None  # once it can be tested and commissioned
    assumed: Bench | None = None  # with that motor
    model_problem: str = ""  # No bar to saving: calibrating mends it.
    model_simulated: bool = False
    defaults: dict[Key, str] = field(default_factory=dict)  # that follow from other answers

    @property
    def faults(self) -> list[Key]:
        return [*self.errors, *self.missing]


def review(draft: Draft) -> Review:
    found = Review()
    # As JSON, each key has a line of its own, and so an error's line names its key.
    text = json.dumps(draft.values, indent=1, ensure_ascii=False)
    whole: InputError | None = None
    try:
        found.bench = parse_bench(text, draft.name, draft.folder)
    except InputError as error:
        whole = error
    if draft.mapping(("drive",)):
        try:
            motor = UnknownMotor((text, draft.name, draft.folder))
            found.assumed, found.motor, whole = motor.bench(), motor, None
        except InputError as error:
            whole = None if found.bench else error

    members = [member for group in ask_about(draft).values() for member in group.walk()]
    for question in members:
        if isinstance(question, Question):
            _check(question, draft.get(question.key), found)
    if whole and not (found.missing and "is missing" in whole.message):
        key = _culprit(whole, text, members)
        if key not in found.missing:
            found.errors.setdefault(key, _sentence(whole.message, key))
    if found.bench and found.bench.model:
        try:
            model = load_model(found.bench.model)
            found.model_simulated = model.simulated
            model.check_fits(found.bench.thruster, found.bench.load_type)
        except InputError as error:
            found.model_problem = f"{found.bench.model.name}: {error.message}"
    if found.bench and found.bench.drive:
        found.defaults = _default_limits(found.bench)
    return found


def _default_limits(bench: Bench) -> dict[Key, str]:
    assert bench.drive
    nothing = Node({}, Where(""))
    limits = read_limits(nothing, bench.thruster, bench.drive, bench.load, bench.supply, ())
    hints = get_type_hints(Limits, include_extras=True)
    return {
        ("limits", key): show(value, get_args(hints[key])[1])
        for key in KEYS
        if math.isfinite(value := getattr(limits, key))
    }


def _check(question: Question, value: Any, found: Review) -> None:
    if not value and question.required:
        found.missing.append(question.key)
    elif value and isinstance(value, str) and question.hint:
        node = Node(value, Where(""))
        try:
            build(_holder(question.hint), {"value": node}, node)
        except InputError as error:
            found.errors[question.key] = _sentence(error.message, question.key)


@cache
def _holder(hint: Any) -> Any:
    return make_dataclass("Holder", [("value", hint)])


def _culprit(error: InputError, text: str, members: list[Question | Group]) -> Key:
    try:
        lines = dict(_lines(parse_yaml(text, ""), ()))
    except InputError:
        lines = {}
    written = lines.get(error.where.line if error.where else None, ())
    asked: Mapping[Key, Question | Group] = {member.key: member for member in members}
    key: Key = ()
    for part in written:
        names = {str(other[-1]): other for other in asked if other and other[:-1] == key}
        if (name := match_word(str(part), names)) is None:
            break
        key = names[name]
    if key and isinstance(group := asked[key], Group):
        # An error in a whole section names the key to change.
        named = {str(member.key[-1]): member.key for member in group.members}
        words = re.findall(r"\w+", error.message.partition(": ")[2])
        return next((named[word] for word in words if word in named), key)
    return key


def _lines(node: Node, key: Key) -> Iterator[tuple[int | None, Key]]:
    yield node.where.line, key
    if not isinstance(node.value, str):
        parts = node.value.items() if isinstance(node.value, dict) else enumerate(node.value)
        for part, child in parts:
            yield from _lines(child, (*key, part))


def _sentence(message: str, key: Key) -> str:
    """Without the name of its key, since it is shown beside that."""
    head, _, rest = message.partition(": ")
    text = rest if rest and match_word(head, map(str, key)) else message
    return text[:1].upper() + text[1:] if not re.match(r"\w*_", text) else text
