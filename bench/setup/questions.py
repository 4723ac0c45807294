"""What a form asks about a bench, from the same annotations that a bench file is read with."""

import dataclasses
import json
import types
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from bench.setup.bench_draft import Draft, Key, plain
from bench.setup.benchfile import SETUPS
from bench.setup.instruments import SensorSetup
from bench.setup.limits import KEYS, Limits
from bench.setup.settings import POSITIVE, keys
from bench.setup.thruster import Thruster
from bench.setup.vehicle import VEHICLES, Vehicle
from instruments.registry import driver_class, driver_names
from scenarios.document import match_word, parse_yaml
from scenarios.errors import InputError
from scenarios.units import show, shown_unit

SECTIONS = ("general", "thruster", *SETUPS, "sensors", "limits", "vehicle")
_CUSTOM = "custom"
_NOT_ASKED = ("role", "driver", "settings", "probes", "address", "name")

Kind = Literal["text", "choice", "driver", "address", "file", "switch", "yaml"]


@dataclass(frozen=True)
class Question:
    key: Key
    kind: Kind = "text"
    hint: Any = None  # the annotation that an answer is checked against
    required: bool = False
    default: str = ""
    unit: str = ""  # as shown
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Group:
    key: Key
    members: tuple["Question | Group", ...]
    removable: bool = False
    grows_by: Literal["", "name", "number", "item"] = ""

    def walk(self) -> Iterator["Question | Group"]:
        yield self
        for member in self.members:
            yield from member.walk() if isinstance(member, Group) else [member]


def ask_about(draft: Draft) -> dict[str, Group]:
    """By section. The questions depend on the answers so far, such as on each driver."""
    kv = Question(("thruster", "kv"), hint=Annotated[float, "rad/s/V", POSITIVE], unit="rpm/V")
    thruster = list(_fields(draft, Thruster, ("thruster",)))
    thruster.insert(2, kv)
    sensors = tuple(
        replace(_instrument(draft, SensorSetup, "sensor", ("sensors", name)), removable=True)
        for name in draft.mapping(("sensors",))
    )
    return {
        "general": _general(draft),
        "thruster": _group(draft, ("thruster",), thruster),
        **{role: _instrument(draft, cls, role, (role,)) for role, cls in SETUPS.items()},
        "sensors": Group(("sensors",), sensors, grows_by="name"),
        "limits": _limits(draft),
        "vehicle": _vehicle(draft),
    }


def answer_of(draft: Draft, question: Question) -> str:
    value = draft.get(question.key)
    if question.kind == "switch":
        return "" if value is None or value in ("false", "no") else "true"
    if question.key == ("vehicle",) and isinstance(value, dict):
        return _CUSTOM if value else ""
    if value is None or isinstance(value, str):
        return match_word(value or "", question.choices) or value or ""
    return json.dumps(value, ensure_ascii=False).replace('"', "")


def answer(draft: Draft, question: Question, text: str) -> None:
    """An empty answer leaves the key out."""
    key, value = question.key, text.strip()
    if question.kind == "driver" and (value or len(key) == 2):
        _change_driver(draft, key[:-1], value)
    elif not value:
        draft.remove(key)
    elif key == ("simulation",):
        draft.restore(key)
    elif key == ("vehicle",) and value == _CUSTOM:
        _customise_vehicle(draft)
    else:
        if key == ("vehicle",):
            draft.remove(key)
        draft.put(key, value)
        if question.kind == "yaml" and value[0] in "[{":
            with suppress(InputError):  # It is still being typed.
                draft.put(key, plain(parse_yaml(value, "")))


def add_to(draft: Draft, group: Group, name: str) -> None:
    if group.grows_by == "item":
        items = draft.get(group.key)
        draft.put(group.key, [*(items if isinstance(items, list) else []), {}])
    elif not (name := name.strip()):
        raise InputError(f"type its {group.grows_by} first")
    elif draft.get((*group.key, name)) is not None:
        raise InputError(f"there is a '{name}' already")
    else:
        draft.put((*group.key, name), {})


def take_out(draft: Draft, group: Group) -> None:
    draft.remove(group.key)
    if group.key[0] == "sensors" and not match_word(str(group.key[1]), KEYS):
        draft.remove(("limits", group.key[1]))


def _change_driver(draft: Draft, key: Key, driver: str) -> None:
    if not driver:
        draft.remove(key)
        return
    draft.restore(key)
    role = "sensor" if key[0] == "sensors" else str(key[0])
    before = _settings(draft, role, key)
    draft.put((*key, "driver"), driver)
    after = {member.key for member in _settings(draft, role, key)}
    for member in before if after else ():
        if member.key not in after:
            draft.remove(member.key)


def _customise_vehicle(draft: Draft) -> None:
    key = ("vehicle",)
    named = VEHICLES.get(match_word(str(draft.get(key)), VEHICLES) or "", Vehicle())
    draft.restore(key)
    if not draft.mapping(key):
        hints = get_type_hints(Vehicle, include_extras=True)
        for name, value in dataclasses.asdict(named).items():
            if name == "thrusters" or value != getattr(Vehicle, name):
                draft.put((*key, name), _shown(value, _unit(hints[name])))


def _general(draft: Draft) -> Group:
    members = [Question(("name",)), Question(("model",), "file")]
    members.append(Question(("simulation",), "switch"))
    if draft.get(("simulated",)) is not None:
        members.append(Question(("simulated",), "switch"))
    return _group(draft, (), members, elsewhere=SECTIONS[1:])


def _instrument(draft: Draft, cls: Any, role: str, key: Key) -> Group:
    names, needed = tuple(driver_names(role)), role in ("drive", "sensor")
    others = (*SETUPS, "sensors")
    required = needed and (role == "sensor" or any(draft.mapping((r,)) for r in others))
    driver = Question((*key, "driver"), "driver", required=required, choices=names)
    if not draft.mapping(key):
        return Group(key, (driver,))
    members: list[Question | Group] = [replace(driver, required=True)]
    real = draft.get(("simulation",)) is None
    if real or draft.get((*key, "address")) is not None:
        members.append(Question((*key, "address"), "address", required=real))
    own = [*_fields(draft, cls, key, _NOT_ASKED), *_settings(draft, role, key)]
    if role == "drive" and draft.mapping(("supply",)):
        own = [_needed(member, "max_voltage") for member in own]
    members += sorted(own, key=lambda member: not getattr(member, "required", False))
    if role == "scope":
        members.append(_channels(draft, (*key, "channels")))
    return _group(draft, key, members)


def _settings(draft: Draft, role: str, key: Key) -> list[Question | Group]:
    name = str(draft.get((*key, "driver")))
    try:
        cls = driver_class(role, match_word(name, driver_names(role)) or name).Settings
    except Exception:  # A lab's own code may raise anything. Reading the bench says what.
        return []
    return list(_fields(draft, cls, key, ("pole_pairs",) if role == "drive" else ()))


def _channels(draft: Draft, key: Key) -> Group:
    def channel(at: Key) -> Group:
        name = Question((*at, "name"), required=True)
        scale = Question((*at, "scale"), default="1 V/V", unit="A/V")
        group = _group(draft, at, [name, scale, Question((*at, "range"), unit="A")])
        return replace(group, removable=True)

    return Group(key, tuple(channel((*key, n)) for n in draft.mapping(key)), grows_by="number")


def _limits(draft: Draft) -> Group:
    def known(name: str) -> bool:
        return bool(draft.get(("thruster", name)))

    # The defaults follow from the ratings. An unknown motor has none, and needs these two instead.
    has_current = known("rated_torque") and (known("torque_constant") or known("kv"))
    needed = {"speed": not known("rated_speed"), "iq": not has_current}
    driven = bool(draft.mapping(("drive",)))
    members = [
        replace(member, required=driven and needed.get(str(member.key[-1]), False))
        for member in _fields(draft, Limits, ("limits",))
        if isinstance(member, Question) and member.key[-1] in KEYS
    ]
    members += [
        Question(("limits", name), "yaml", unit=str(draft.get(("sensors", name, "unit")) or ""))
        for name in draft.mapping(("sensors",))
        if not match_word(name, KEYS)
    ]
    return _group(draft, ("limits",), members)


def _vehicle(draft: Draft) -> Group:
    key = ("vehicle",)
    choice = Question(key, "choice", default="none", choices=(*VEHICLES, _CUSTOM))
    own = _group(draft, key, _fields(draft, Vehicle, key)).members if draft.mapping(key) else ()
    return Group(key, (choice, *own))


def _group(
    draft: Draft, key: Key, members: Iterable[Question | Group], elsewhere: Iterable[str] = ()
) -> Group:
    """Any other key that the file has is shown too, so that it can be mended or cleared."""
    members = tuple(members)
    known = [*(str(member.key[-1]) for member in members), *elsewhere]
    others = [name for name in draft.mapping(key) if not match_word(name, known)]
    return Group(key, (*members, *(Question((*key, name), "yaml") for name in others)))


def _fields(
    draft: Draft, cls: Any, key: Key, skip: Iterable[str] = (), wanted: bool = True
) -> Iterator[Question | Group]:
    """Nothing is required of an optional part that is not `wanted`, until it has an answer."""
    hints = get_type_hints(cls, include_extras=True)
    required, optional = keys(cls, skip=dict.fromkeys(skip))
    for field in dataclasses.fields(cls):
        if field.name in (*required, *optional):
            needed = field.name in required and (wanted or bool(draft.get(key)))
            yield _field(draft, (*key, field.name), hints[field.name], needed, field.default)


def _field(draft: Draft, key: Key, hint: Any, required: bool, default: Any) -> Question | Group:
    if get_origin(hint) in (Union, types.UnionType):
        hint = get_args(hint)[0]
    origin, arguments = get_origin(hint), get_args(hint)
    if dataclasses.is_dataclass(hint):
        return _group(draft, key, _fields(draft, hint, key, wanted=required))
    if origin is tuple and dataclasses.is_dataclass(arguments[0]):
        items = draft.get(key)
        places = [(*key, n) for n in range(len(items) if isinstance(items, list) else 0)]
        groups = (_group(draft, at, _fields(draft, arguments[0], at)) for at in places)
        return Group(key, tuple(replace(g, removable=True) for g in groups), grows_by="item")
    unit = _unit(hint)
    asked = Question(key, "text", hint, required, _shown(default, unit))
    if origin is Literal or hint is bool:
        choices = tuple(map(str, arguments)) or ("true", "false")
        return replace(asked, kind="choice", choices=choices)
    if origin not in (None, Annotated):
        return replace(asked, kind="yaml", hint=None)
    return asked if unit is None else replace(asked, unit=shown_unit(unit)[0])


def _needed(member: Question | Group, name: str) -> Question | Group:
    if isinstance(member, Question) and member.key[-1] == name:
        return replace(member, required=True)
    return member


def _unit(hint: Any) -> str | None:
    notes = get_args(hint)[1:] if get_origin(hint) is Annotated else ()
    return next((note for note in notes if isinstance(note, str)), None)


def _shown(value: Any, unit: str | None) -> str:
    if value is None or value is dataclasses.MISSING:
        return ""
    if unit is not None:
        return show(value, unit)
    return str(value).lower() if isinstance(value, bool) else str(value)
