"""A scenario from a program's own lists and dictionaries."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

from ruamel.yaml import YAML

from scenarios.scenario import Scenario, parse_scenario


def build_scenario(
    steps: Sequence[Mapping[str, Any]],
    name: str = "scenario",
    parameters: Mapping[str, Any] | None = None,
) -> Scenario:
    """Steps are as in a file. It becomes that file's text, so that recordings can store it."""
    fields = {"name": name, **({"parameters": parameters} if parameters else {}), "steps": steps}
    YAML().dump(_plain(fields), text := io.StringIO())
    return parse_scenario(text.getvalue(), name.replace("/", "-") + ".yaml")


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return str(value)
