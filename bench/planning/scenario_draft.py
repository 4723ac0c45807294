"""A scenario as it stands in an editor: a text that may be unsaved, and need not be valid."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from bench.whole_file import whole_file
from scenarios.document import Node, match_word, parse_yaml, read_text
from scenarios.errors import InputError, Where
from scenarios.scenario import LIBRARY, Scenario, find_file, parse_scenario, written


@dataclass(frozen=True)
class Heading:
    """What a text says of itself, whether or not its steps are right."""

    name: str
    description: str
    parameters: dict[str, str]


@dataclass(frozen=True)
class Draft:
    text: str
    path: Path | None = None
    values: Mapping[str, str] = field(default_factory=dict)  # in place of the text's parameters

    @property
    def in_library(self) -> bool:
        return self.path is not None and self.path.parent == LIBRARY.resolve()

    @property
    def file(self) -> str:
        """As messages and recordings name it."""
        if self.path is None:
            return "untitled"
        return self.path.name if self.in_library else str(self.path)

    @property
    def plain_name(self) -> str:
        """One that takes no parsing."""
        stem = Path(self.file).stem
        return stem.replace("_", " ").capitalize() if self.in_library else stem

    @cached_property
    def heading(self) -> Heading | None:
        """None while the text is not a YAML mapping."""
        try:
            entries = parse_yaml(self.text, self.file).entries()
        except InputError:
            return None
        found = {
            match_word(k, ("name", "description", "parameters")): v for k, v in entries.items()
        }
        declared: dict[str, Node] = {}
        with suppress(KeyError, InputError):
            declared = found["parameters"].entries()
        name, description = (
            written(found[key].filled(declared)) if key in found else ""
            for key in ("name", "description")
        )
        parameters = {key: written(node) for key, node in declared.items()}
        return Heading(name or self.plain_name, description, parameters)

    def scenario(self) -> Scenario:
        """A value for a parameter that the text no longer has is left out."""
        declared = self.heading.parameters if self.values and self.heading else {}
        values = {name: value for name, value in self.values.items() if name in declared}
        folder = self.path.parent if self.path else Path()
        return parse_scenario(self.text, self.file, folder, values)

    def saved_as(self, path: Path) -> "Draft":
        saved = replace(self, path=(path := path.resolve()))
        if saved.in_library:
            raise InputError("the library is read-only. Save in another folder", Where(str(path)))
        with whole_file(path) as file:
            file.write(self.text.encode())
        return saved


def read_draft(source: str | Path) -> Draft:
    """Of a file or a library scenario."""
    path = find_file(source)
    return Draft(read_text(path), path.resolve())
