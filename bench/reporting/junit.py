"""JUnit XML, for a CI server: one test case for each run."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from bench.analysis import score_texts
from bench.analysis.result import Result
from bench.recording.records import Outcome
from bench.reporting.target import check_target
from bench.whole_file import whole_file
from scenarios.errors import InputError

# XML cannot hold these, not even as references, or does not keep them as they are.
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class Case(NamedTuple):
    name: str
    end: Result | InputError | None  # None where it was skipped


def begin_junit(out: Path, suite: str) -> None:
    """Refuses a bad path before anything runs, and leaves no earlier pass to outlast a kill."""
    check_target(out, (".xml",))
    write_junit(out, suite, [Case(suite, InputError("the command did not finish"))])


def write_junit(out: Path, suite: str, cases: Sequence[Case]) -> None:
    root = Element("testsuites")
    group = _add(root, "testsuite", name=suite)
    for name, end in cases:
        simulated = " (simulated)" if isinstance(end, Result) and end.simulated else ""
        case = _add(group, "testcase", name=name, classname=suite + simulated)
        if end is None:
            _add(case, "skipped", message="not run")
        elif isinstance(end, InputError):
            _add(case, "error", str(end), type="refused", message=str(end))
        else:
            _describe(case, end)
    counted = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    counts = {key: str(len(list(group.iter(tag)))) for key, tag in counted.items()}
    group.attrib |= counts
    root.attrib |= {key: count for key, count in counts.items() if key != "skipped"}
    ElementTree.indent(root)
    with whole_file(out) as file:
        ElementTree.ElementTree(root).write(file, "utf-8", xml_declaration=True)


def _describe(case: Element, result: Result) -> None:
    if result.outcome != Outcome.PASSED:
        lines = list(filter(None, [result.reason, *result.unconfirmed, *result.unmet]))
        tag = "failure" if result.outcome == Outcome.FAILED else "error"
        message = next(iter(lines), result.outcome)
        _add(case, tag, "\n".join(lines), type=result.outcome, message=message)
    lines = [f"{result.outcome}{' (simulated)' if result.simulated else ''}"]
    lines += [judged.to_text() for judged in result.expectations]
    lines += [f"{name}: {score_texts.summary(score)}" for name, score in result.scores.items()]
    lines += [f"warning: {text}" for text in result.warnings]
    lines += [f"recording: {result.file}"] if result.file else []
    _add(case, "system-out", "\n".join(lines))


def _add(parent: Element, tag: str, text: str = "", **attributes: str) -> Element:
    element = SubElement(parent, tag, {key: _visible(each) for key, each in attributes.items()})
    element.text = _visible(text)
    return element


def _visible(text: str) -> str:
    return _UNWRITABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))
