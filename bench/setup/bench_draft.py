"""A bench file being edited. Saving changes only what was edited, so comments survive."""

import copy
import io
import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.error import YAMLError

from bench.setup.benchfile import PRESETS, find_bench, preset_names
from bench.whole_file import whole_file
from scenarios.document import Node, match_word, parse_yaml, read_text
from scenarios.errors import InputError, Where

Key = tuple[str | int, ...]
"""Where a value is, such as ("scope", "channels", "1", "name"). An int counts along a list."""

_NEW = "drive:\n  driver: vesc\nvehicle: reference\n"
_UNQUOTED = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d{1,9})?|0x[0-9A-F]+|true|false")


class Draft:
    """`values` holds dicts, lists and texts, as `parse_yaml` reads them."""

    def __init__(self, source: str | None = None) -> None:
        """From a preset or a file. Without either, the start of a real bench."""
        self.source = source
        self._text, self.name, self.folder = (
            (_NEW, "new bench", Path()) if source is None else find_bench(source)
        )
        self._saved = _values(self._text, self.name)
        self.values: dict[str, Any] = copy.deepcopy(self._saved)
        self._removed: dict[Key, Any] = {}

    @property
    def file(self) -> Path | None:
        """What Save may replace."""
        if self.source is None or match_word(self.source, preset_names()):
            return None
        return None if _is_shipped(Path(self.source)) else Path(self.source)

    @property
    def unsaved(self) -> bool:
        return self.values != self._saved

    def get(self, key: Key) -> Any:
        return _at(self.values, key)

    def mapping(self, key: Key) -> dict[str, Any]:
        value = self.get(key)
        return value if isinstance(value, dict) else {}

    def put(self, key: Key, value: Any) -> None:
        if not isinstance(self.get(key[:-1]), list if isinstance(key[-1], int) else dict):
            self.put(key[:-1], {})
        parent = self.get(key[:-1])
        own = _spelling(parent, key[-1])
        if own is None:  # Cleared and typed again, it keeps its line in the file.
            own = _spelling(_at(self._saved, key[:-1]), key[-1])
        parent[key[-1] if own is None else own] = value

    def remove(self, key: Key) -> None:
        parent = self.get(key[:-1])
        if (own := _spelling(parent, key[-1])) is None:
            return
        self._removed[key] = parent.pop(own)
        if not parent and len(key) > 1 and self._is_bare(key[:-1]):
            self.remove(key[:-1])

    def restore(self, key: Key) -> None:
        """A section comes back as it was when it was removed, or else empty."""
        if not self.mapping(key):
            self.put(key, self._removed.pop(key, None) or {})

    def follow_file(self) -> None:
        """Take in what has been written to the file meanwhile, under the edits."""
        if self.file and self.file.is_file():
            text = read_text(self.file)
            saved = _values(text, self.name)
            merged = _merged(copy.deepcopy(saved), self._saved, self.values, copy.deepcopy)
            self._text, self._saved, self.values = text, saved, merged

    def save(self, path: Path) -> None:
        """A file of that name is replaced only by a complete one."""
        if _is_shipped(path):
            raise InputError("presets cannot be replaced. Choose another folder", Where(str(path)))
        if self.file and path.resolve() == self.file.resolve():
            self.follow_file()
        values = copy.deepcopy(self.values)
        if (key := match_word("model", values)) and path.parent.resolve() != self.folder.resolve():
            values[key] = self._moved(values[key], path.parent)
        text = self._written(values)
        with whole_file(path) as file:
            file.write(text.encode())
        self.source, self.name, self.folder = str(path), str(path), path.parent
        self._text, self._saved = text, _values(text, self.name)
        self.values = copy.deepcopy(self._saved)

    def _is_bare(self, key: Key) -> bool:
        """Whether an empty value here says nothing. An item of a collection is still an item."""
        return not (isinstance(key[-1], int) or key[-2:-1] in (("sensors",), ("channels",)))

    def _moved(self, model: Any, folder: Path) -> Any:
        if not isinstance(model, str) or model in ("", "none", "null", "~"):
            return model
        return seen_from(folder, self.folder / model.replace("\\", "/"))

    def _written(self, values: dict[str, Any]) -> str:
        yaml = YAML()
        yaml.preserve_quotes, yaml.width = True, 4096
        try:
            document = yaml.load(self._text.replace("\u00a0", " "))
            yaml.dump(_merged(document, self._saved, values, _for_yaml), buffer := io.StringIO())
            text = buffer.getvalue()
        except (YAMLError, ValueError):
            text = ""
        if not text or _values(text, self.name) != values:
            # Such as where an alias would carry an edit to a second place.
            yaml.dump(_for_yaml(values), buffer := io.StringIO())
            text = buffer.getvalue()
        # A comment on a line of its own hangs on the key above it, and would go with that key.
        comments = re.findall(r"(?m)^[ \t]*(#.*?)\s*$", self._text)
        return text + "".join(f"{line}\n" for line in comments if line not in text)


def seen_from(folder: Path, file: Path) -> str:
    """Relative where the file lies under the folder, so that the two can be moved together."""
    folder, file = folder.resolve(), file.resolve()
    return (file.relative_to(folder) if file.is_relative_to(folder) else file).as_posix()


def plain(node: Node) -> Any:
    if isinstance(node.value, dict):
        return {key: plain(entry) for key, entry in node.value.items()}
    return [plain(item) for item in node.value] if isinstance(node.value, list) else node.value


def _values(text: str, name: str) -> dict[str, Any]:
    return {key: plain(node) for key, node in parse_yaml(text, name).entries().items()}


def _is_shipped(path: Path) -> bool:
    return path.resolve().parent == PRESETS.resolve()


def _at(value: Any, key: Key) -> Any:
    for part in key:
        if (own := _spelling(value, part)) is None:
            return None
        value = value[own]
    return value


def _spelling(parent: Any, part: str | int) -> Any:
    if isinstance(part, int):
        return part if isinstance(parent, list) and part < len(parent) else None
    if not isinstance(parent, dict):
        return None
    return part if part in parent else match_word(part, parent)


def _merged(target: Any, before: Any, after: Any, convert: Any) -> Any:
    """The target, with the changes that lead from `before` to `after`."""
    if not all(isinstance(value, dict) for value in (target, before, after)):
        return convert(after)
    own = {str(key): key for key in target}
    for key in before.keys() - after.keys():
        target.pop(own.get(key), None)
    for key, value in after.items():
        if value != before.get(key):
            name = own.get(key, convert(key))
            target[name] = _merged(target.get(name), before.get(key), value, convert)
    return target


def _for_yaml(value: Any) -> Any:
    if isinstance(value, dict):
        return CommentedMap((_for_yaml(key), _for_yaml(entry)) for key, entry in value.items())
    if isinstance(value, list):
        return [_for_yaml(item) for item in value]
    return YAML().load(value) if _UNQUOTED.fullmatch(value) else value
