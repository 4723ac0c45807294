"""A YAML file as a tree of texts that remember their lines.

Scalars stay text until a reader asks for a type, so `1e-5`, `no` and `10:30` never change meaning.
"""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NoReturn

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from scenarios import units
from scenarios.errors import InputError, Where, suggest

MAX_BYTES = 1_000_000
MAX_DEPTH = 40
MAX_NODES = 500_000  # with aliases expanded
_NODE_CHARACTERS = 100  # A long text counts as one value for so many.
# YAML takes these for letters, and fails on a tab after a colon. One that indents is left to fail.
_ODD_SPACES = re.compile(r"^[ \t]*\t(?=[^\s#])|([\t\u00a0\u2007\u2009\u202f\u3000])", re.MULTILINE)
_PARAMETER = re.compile(r"\$(?:\$|(\w+)|\{(\w+)\})")
_NUMERAL = re.compile(r"\W?[\d .'\u2019]*\d")
_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"
_BACKSLASH_ADVICE = "write a path with '/' or in single quotes: in double quotes, '\\' is an escape"


@dataclass(frozen=True)
class Node:
    value: "str | list[Node] | dict[str, Node]"
    where: Where
    key: str = ""

    def fail(self, message: str) -> NoReturn:
        raise InputError(f"{self.key}: {message}" if self.key else message, self.where)

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.value, dict)

    def text(self) -> str:
        if not isinstance(self.value, str):
            self.fail("write a single value here, not a list or mapping")
        if not self.value:
            self.fail("the value is missing")
        return self.value

    def choice(self, choices: Iterable[str], what: str) -> str:
        found = match_word(self.text(), choices)
        if found is None:
            self.fail(f"there is no {what} '{self.value}'. {suggest(self.text(), choices)}")
        return found

    def quantity(self, unit: str, low: float = -math.inf, high: float = math.inf) -> float:
        with self._reading():
            value = units.parse(self.text(), unit)
        if value < low:
            self.fail(f"'{self.value}' is too small. Write at least {units.show(low, unit)}")
        if value > high:
            self.fail(f"'{self.value}' is too large. Write at most {units.show(high, unit)}")
        return value

    def positive(self, unit: str, high: float = math.inf) -> float:
        value = self.quantity(unit, high=high)
        if value <= 0:
            self.fail(f"'{self.value}' must be more than zero")
        return value

    def number(self) -> float:
        with self._reading():
            return units.number(self.text())

    def integer(self, low: int = 0) -> int:
        is_hex = re.fullmatch(r"0[xX][0-9a-fA-F]{1,12}", self.text())
        value = float(int(self.text(), 16)) if is_hex else self.number()
        with self._reading():
            units.refuse_thousands_point(self.text())
        if not value.is_integer() or not low <= value < units.LARGEST:
            bound = f" from {low} up" if low >= 0 else ""
            self.fail(f"write a whole number{bound}, not '{self.value}'")
        return int(value)

    def boolean(self) -> bool:
        return self.choice(("true", "false", "yes", "no"), "setting") in ("true", "yes")

    def items(self) -> "list[Node]":
        if not isinstance(self.value, list) or not self.value:
            self.fail("write a list here, with '- ' before each item")
        return self.value

    def entries(self) -> "dict[str, Node]":
        if not isinstance(self.value, dict):
            self.fail("write 'key: value' pairs here, with a space after each colon")
        return self.value

    def fields(self, required: Sequence[str], optional: Sequence[str] = ()) -> "dict[str, Node]":
        """The entries of a mapping that may have only these keys, in any letter case."""
        known = [*required, *optional]
        if not self.is_mapping:
            shape = ", ".join(f"{key}: ..." for key in required or known)
            self.fail(f"write it like {{{shape}}}, with a space after each colon")
        found: dict[str, Node] = {}
        for written, node in self.entries().items():
            key = match_word(written, known)
            if key is None:
                raise InputError(f"unknown key '{written}'. {suggest(written, known)}", node.where)
            if key in found:
                raise InputError(f"'{key}' is given twice. Keep one", node.where)
            found[key] = node
        for key in required:
            if key not in found:
                self.fail(f"'{key}' is missing. Add '{key}: ...'")
        return found

    def path(self, folder: Path) -> Path:
        """A file's name, as written on any system, relative to that folder."""
        if re.search(r"[\x00-\x1f]", self.text()):
            self.fail(_BACKSLASH_ADVICE)
        return folder / self.text().replace("\\", "/")

    def size(self, limit: int, depth: int = 0) -> int:
        """How many values it holds, counted no further than just past the limit."""
        if isinstance(self.value, str):
            return _weight(self.value)
        if depth > MAX_DEPTH:
            self.fail(_TOO_DEEP)
        size = 1
        for item in self.value.values() if isinstance(self.value, dict) else self.value:
            if size > limit:
                break
            size += len(item.key) // _NODE_CHARACTERS + item.size(limit - size, depth + 1)
        return size

    def filled(self, parameters: "Mapping[str, Node]") -> "Node":
        """With each `$name` replaced by that parameter."""
        return _Filler(parameters).fill(self)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        if name := re.search(r"\$\{?(\w+)", self.text()):
            self.fail(f"there is no parameter '{name[1]}'. Add it under 'parameters'")
        try:
            yield
        except ValueError as error:
            self.fail(str(error))


class _Filler:
    def __init__(self, parameters: Mapping[str, Node]) -> None:
        self._parameters = parameters
        self._added = 0  # characters

    def fill(self, node: Node) -> Node:
        value = node.value
        if isinstance(value, list):
            value = [self.fill(item) for item in value]
        elif isinstance(value, dict):
            value = {key: self.fill(item) for key, item in value.items()}
        elif value[:1] == "$" and value[1:] in self._parameters:
            value = self._parameters[value[1:]].value
        elif "$" in value:
            value = _PARAMETER.sub(lambda match: self._text(match, node), value)
        return Node(value, node.where, node.key)

    def _text(self, match: re.Match[str], node: Node) -> str:
        found = self._parameters.get(match[1] or match[2] or "")
        if found is None or not isinstance(found.value, str):
            return "$" if match[0] == "$$" else match[0]
        self._added += len(found.value)
        if self._added > MAX_BYTES:
            node.fail(f"parameters expand this past the limit of {MAX_BYTES / 1e6:g} MB")
        return found.value


def _weight(text: str) -> int:
    return 1 + len(text) // _NODE_CHARACTERS


def match_word(word: str, choices: Iterable[str]) -> str | None:
    """The choice that differs from the word at most in case and in how its parts are joined."""
    folded = _fold(word)
    return next((choice for choice in choices if _fold(choice) == folded), None)


@lru_cache(maxsize=1024)
def _fold(text: str) -> str:
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", text).strip(" .").casefold())


@contextmanager
def reading_text(path: Path) -> Iterator[None]:
    """Turn a failure to read a text file into an InputError."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", Where(str(path))) from None
    except UnicodeDecodeError:
        raise InputError("is not UTF-8 text. Save it as UTF-8", Where(str(path))) from None


def read_text(path: Path) -> str:
    with reading_text(path), path.open(encoding="utf-8-sig") as file:
        text = file.read(MAX_BYTES + 1)
    _check_size(text, str(path))
    return text


def _check_size(text: str, file: str) -> None:
    if len(text) > MAX_BYTES:
        raise InputError(f"is larger than the limit of {MAX_BYTES / 1e6:g} MB", Where(file))


def parse_yaml(text: str, file: str) -> Node:
    _check_size(text, file)
    try:
        return _Builder(_ODD_SPACES.sub(lambda m: " " if m[1] else m[0], text), file).document()
    except MarkedYAMLError as error:
        mark, problem = error.problem_mark or error.context_mark, str(error.problem)
        where = Where(file, mark.line + 1 if mark else None)
        raise InputError(f"this is not YAML: {problem}. {_advice(problem)}", where) from None
    # The parser meets an unknown %YAML version or an impossible \U escape with these three.
    except (YAMLError, AssertionError, ValueError, OverflowError) as error:
        raise InputError(f"this is not YAML: {str(error).splitlines()[0]}", Where(file)) from None


def _advice(problem: str) -> str:
    if "\\t" in problem:
        return "Indent with spaces, not tabs"
    if "escape" in problem:
        return _BACKSLASH_ADVICE.capitalize()
    if "'`'" in problem:
        return "Remove the lines of backticks"
    return "Check the indentation and brackets, and quote any text that holds ': '"


class _Builder:
    def __init__(self, text: str, file: str) -> None:
        self._text, self._file = text, file
        self._events: Iterator[Any] = YAML(typ="safe", pure=True).parse(text)
        self._anchors: dict[str, tuple[Node, int, int]] = {}
        self._count = 0
        self._deepest = 0

    def document(self) -> Node:
        roots = [
            self._node(next(self._events), "", None, 0)
            for event in self._events
            if isinstance(event, events.DocumentStartEvent)
        ]
        roots = [root for root in roots if root.value]
        if not roots:
            raise InputError("the file is empty", Where(self._file))
        if len(roots) > 1:
            roots[1].fail("a second document starts here. Remove the '---' above it")
        return roots[0]

    def _node(self, event: Any, key: str, where: Where | None, depth: int) -> Node:
        where = where or Where(self._file, event.start_mark.line + 1)
        before, outer = self._count, self._deepest
        self._deepest = depth
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                raise InputError(f"'*{event.anchor}' has no '&{event.anchor}' before it", where)
            target, size, height = self._anchors[event.anchor]
            self._grow(size, depth + height, where)
            node = Node(target.value, where, key)
        else:
            self._grow(_weight(getattr(event, "value", "")), depth, where)
            node = Node(self._value(event, key, where, depth), where, key)
            if event.anchor:
                self._anchors[event.anchor] = node, self._count - before, self._deepest - depth
        self._deepest = max(outer, self._deepest)
        return node

    def _grow(self, size: int, depth: int, where: Where) -> None:
        self._count += size
        self._deepest = depth
        if depth > MAX_DEPTH:
            raise InputError(_TOO_DEEP, where)
        if self._count > MAX_NODES:
            raise InputError(f"aliases expand past the limit of {MAX_NODES} values", where)

    def _value(
        self, event: Any, key: str, where: Where, depth: int
    ) -> str | list[Node] | dict[str, Node]:
        if isinstance(event, events.ScalarEvent):
            if re.search(r"[\ud800-\udfff]", event.value):
                raise InputError("this escape is not a character. Write the character", where)
            self._refuse_split_number(event, where)
            return str(event.value).strip()
        if isinstance(event, events.SequenceStartEvent):
            return [self._node(item, key, None, depth + 1) for item in self._children()]
        entries: dict[str, Node] = {}
        for item in self._children():
            name = self._node(item, "", None, depth + 1)
            if name.text() in entries:
                name.fail(f"'{name.value}' is given twice. Keep one")
            entry = self._node(next(self._events), name.text(), name.where, depth + 1)
            entries[name.text()] = entry
        return entries

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), events.CollectionEndEvent):
            yield event

    def _refuse_split_number(self, event: Any, where: Where) -> None:
        # Between brackets, YAML reads "0,3 m/s" as the two values 0 and "3 m/s".
        start, end = event.start_mark.index, event.end_mark.index
        rest = re.match(r",(\d[^,\]}\n]*)", self._text[end : end + 60])
        if event.style or not rest or ":" in rest[1] or not _NUMERAL.fullmatch(event.value):
            return
        # Only plain numbers, with no space after any comma, are taken for a list: [1,2,3].
        before, after = self._text[max(start - 200, 0) : start], self._text[end : end + 200]
        items = before.rpartition("[")[2] + event.value + after.partition("]")[0]
        if not re.fullmatch(r"\s*[-+.\d]+(?:,(?!0\d)[-+.\d]+)+\s*", items):
            raise InputError(
                f"the comma splits '{event.value},{rest[1].strip()}' in two. "
                f"Write '{event.value}.{rest[1].strip()}', leave out a thousands mark, "
                "or put a space after a comma that parts two values",
                where,
            )
