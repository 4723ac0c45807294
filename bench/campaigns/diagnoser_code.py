"""The code of a lab's diagnosers, so that a change to it is noticed. None of it is imported."""

import ast
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path

from bench.analysis.guests.contract import Declared
from bench.analysis.guests.process import ENTRY_POINTS

_OURS = {"bench", "diagnosis", "instruments", "scenarios"}  # The version stands for these.


def identity(diagnoser: Declared) -> bytes:
    # A class from a script is pickled with a random id, which says nothing of its code.
    pickled = re.sub(rb"\x8c [0-9a-f]{32}", b"", diagnoser.pickled, count=1)
    return f"{diagnoser.name} {diagnoser.origin} ".encode() + pickled


def source_files(diagnosers: Sequence[Declared]) -> tuple[Path, ...]:
    """Each one's whole package, and whatever that imports from the same folder."""
    found: dict[Path, None] = {}
    for diagnoser in diagnosers:
        module, colon, _ = diagnoser.origin.partition(":")
        name = (module if colon else entry_points(group=ENTRY_POINTS)[module].module).split(".")[0]
        if name != "__main__":
            _add(find_spec(name) or PathFinder.find_spec(name, [str(Path.cwd())]), found)
        elif script := getattr(sys.modules[name], "__file__", None):
            _add_imports(Path(script), Path(script).resolve().parent, found)
    return tuple(sorted(found))


def _add(spec: ModuleSpec | None, found: dict[Path, None]) -> None:
    if spec is None or spec.name in _OURS:
        return
    for place in map(Path, spec.submodule_search_locations or [spec.origin or ""]):
        for file in place.rglob("*.py") if spec.submodule_search_locations else [place]:
            if file.is_file() and file not in found:
                found[file] = None
                if not place.parent.name.endswith("-packages"):  # All of numpy lies beside those.
                    _add_imports(file, place.parent, found)


def _add_imports(file: Path, folder: Path, found: dict[Path, None]) -> None:
    for name in set(_imports(file)):
        _add(PathFinder.find_spec(name.split(".")[0], [str(folder)]), found)


def _imports(file: Path) -> Iterator[str]:
    with suppress(OSError, SyntaxError, ValueError):  # Then it imports nothing when run, either.
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module
