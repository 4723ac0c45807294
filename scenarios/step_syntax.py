"""How each step is written."""

import re
import unicodedata
from collections.abc import Callable
from functools import partial

from scenarios import steps
from scenarios.document import Node, match_word
from scenarios.steps import NAMED_FAULTS, NORMAL, UNKNOWN, Step

MOST_SEVERE = {"falling_off": 1.0}  # twice the named size, for the others


def _hold(node: Node) -> Step:
    return steps.Hold(where=node.where, duration=node.quantity("s", low=0))


def _target(node: Node) -> tuple[Node, float]:
    """The two forms `X` and `{to: X, over: T}`."""
    if not node.is_mapping:
        return node, 0.0
    fields = node.fields(["to"], ["over"])
    return fields["to"], _seconds(fields, "over")


def _seconds(fields: dict[str, Node], key: str) -> float:
    return fields[key].quantity("s", low=0) if key in fields else 0.0


def _text(fields: dict[str, Node], key: str) -> str:
    return fields[key].text() if key in fields else ""


def _ramp(kind: Callable[..., Step], unit: str, node: Node, **bounds: float) -> Step:
    to, over = _target(node)
    return kind(to.quantity(unit, **bounds), where=node.where, duration=over)


def _sine(node: Node) -> Step:
    fields = node.fields(["amplitude", "for"], ["mean", "period", "frequency"])
    if ("period" in fields) == ("frequency" in fields):
        node.fail("give either 'period: 5 s' or 'frequency: 0.2 Hz'")
    return steps.Sine(
        fields["mean"].quantity("rad/s") if "mean" in fields else None,
        fields["amplitude"].quantity("rad/s"),
        fields["period"].positive("s")
        if "period" in fields
        else 1 / fields["frequency"].positive("Hz"),
        where=node.where,
        duration=fields["for"].positive("s"),
    )


def _fault(node: Node) -> Step:
    keys = ["to", "severity", "k", "B", "name", "over"]
    fields = node.fields([], keys) if node.is_mapping else {"to": node}
    over = _seconds(fields, "over")
    own_law = "k" in fields or "B" in fields
    named = [fields[key] for key in ("to", "name") if key in fields]
    if ("to" in fields and own_law) or (len(named) != 1 and not own_law):
        node.fail("write either {to: NAME, over: ...} or {k: ..., B: ..., name: ..., over: ...}")
    if not own_law:
        name = named[0].choice(("none", NORMAL, *NAMED_FAULTS), "fault")
        name, most = NORMAL if name == "none" else name, MOST_SEVERE.get(name, 2.0)
        severity = fields["severity"].positive("", most) if "severity" in fields else 1.0
        return steps.Fault(name, severity=severity, where=node.where, duration=over)
    if "severity" in fields:
        fields["severity"].fail("only a named fault has one. Scale k or B instead")
    return steps.Fault(
        _label(named[0]) if named else UNKNOWN,
        fields["k"].quantity("N*m*s^2", low=0) if "k" in fields else None,
        fields["B"].quantity("N*m*s") if "B" in fields else None,
        where=node.where,
        duration=over,
    )


def fault_label(text: str) -> str:
    """A standard fault's name in its one spelling, or the user's own label unchanged."""
    known = match_word(text, ("none", "healthy", NORMAL, *NAMED_FAULTS, UNKNOWN))
    return NORMAL if known in ("none", "healthy") else known or unicodedata.normalize("NFC", text)


def _label(node: Node) -> str:
    if not re.fullmatch(r"[\w .-]{1,60}", node.text()):
        node.fail("a fault's name takes up to 60 letters, digits, spaces, '.', '-' and '_'")
    return fault_label(node.text())


def _subject(node: Node, example: str) -> tuple[Node, float]:
    """The one entry beside `within`, and that time."""
    entries = node.entries() if node.is_mapping else {}
    within = match_word("within", entries)
    if within is None or len(entries) != 2:
        node.fail(f"give one subject and 'within', like {example}")
    subject = next(entry for key, entry in entries.items() if key != within)
    return subject, entries[within].positive("s")


def _range(node: Node) -> steps.Range:
    channel = Node(node.key, node.where)
    if isinstance(node.value, list) and len(node.value) == 2:
        return steps.Range(channel, *node.value)
    if not node.is_mapping or not node.value:
        node.fail(
            "a channel takes [LOW, HIGH], {above: LOW} or {below: HIGH}. "
            "The verdicts are 'load' and 'thrust_loss'"
        )
    fields = node.fields([], ["above", "below"])
    return steps.Range(channel, fields.get("above"), fields.get("below"))


def _expect(node: Node) -> Step:
    subject, within = _subject(node, "{load: entanglement, within: 1 s}")
    match match_word(subject.key, ("load", "thrust_loss")):
        case "load":
            return steps.ExpectLoad(within, _label(subject), where=node.where)
        case "thrust_loss":
            return steps.ExpectThrustLoss(within, subject.quantity("", 0, 1), where=node.where)
    return steps.ExpectRange(within, _range(subject), where=node.where)


def _wait_until(node: Node) -> Step:
    subject, within = _subject(node, "{speed: {above: 1900 rpm}, within: 5 s}")
    return steps.WaitUntil(_range(subject), where=node.where, duration=within)


def _capture(node: Node) -> Step:
    fields = node.fields(["span"], ["name", "around"]) if node.is_mapping else {"span": node}
    span = fields["span"].quantity("s", low=1e-6, high=10)
    around = "around" in fields and fields["around"].choice(("fault", "now"), "moment") == "fault"
    return steps.Capture(span, _text(fields, "name"), around, where=node.where)


def _measure(node: Node) -> Step:
    fields = node.fields(["over"], ["settle", "name"]) if node.is_mapping else {"over": node}
    settle = _seconds(fields, "settle")
    duration = settle + fields["over"].positive("s")
    return steps.Measure(settle, _text(fields, "name"), where=node.where, duration=duration)


def _mark(node: Node) -> Step:
    if node.is_mapping:
        return steps.MarkFault(_label(node.fields(["fault"])["fault"]), where=node.where)
    return steps.Mark(node.text(), where=node.where)


def _prompt(node: Node) -> Step:
    return steps.Prompt(node.text(), where=node.where)


SYNTAX: dict[str, Callable[[Node], Step]] = {
    "speed": partial(_ramp, steps.Speed, "rad/s"),
    "hold": _hold,
    "sine": _sine,
    "surge": partial(_ramp, steps.Surge, "m/s", low=0),
    "supply": partial(_ramp, steps.Supply, "V", low=0),
    "fault": _fault,
    "thrust_loss": partial(_ramp, steps.ThrustLoss, "", low=0, high=1),
    "expect": _expect,
    "wait_until": _wait_until,
    "capture": _capture,
    "measure": _measure,
    "mark": _mark,
    "prompt": _prompt,
}
