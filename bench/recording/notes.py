"""Notes and corrected fault labels, in a file beside the recording, which is never rewritten."""

import json
import math
import re
from dataclasses import asdict, dataclass
from pathlib import Path

from bench.whole_file import whole_file
from scenarios.errors import InputError, Where

_VERSION = 1
MAX_BYTES = 10_000_000
_ADVICE = "Mend it, or move it away to start afresh"


@dataclass(frozen=True)
class Label:
    """The fault from `start` up to, but not including, `end`, in the recording's seconds."""

    start: float
    end: float
    fault: str

    def __post_init__(self) -> None:
        if not (math.isfinite(self.start) and math.isfinite(self.end) and self.start < self.end):
            raise InputError("a label must end after it starts")
        if not re.fullmatch(r"[\w .-]{1,60}", self.fault):
            raise InputError("a fault's name takes 1 to 60 letters, digits, spaces, '.', '-', '_'")


@dataclass(frozen=True)
class Notes:
    text: str = ""
    labels: tuple[Label, ...] = ()  # where they overlap, the later one holds


def notes_path(recording: Path) -> Path:
    return recording.with_name(f"{recording.name}.notes.json")


def read_notes(recording: Path) -> Notes:
    """Empty where there are none."""
    where = Where(str(path := notes_path(recording)))
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        return Notes()
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", where) from None
    try:
        if len(content) > MAX_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_BYTES / 1e6:g} MB")
        fields = json.loads(content)
        if (version := fields["format_version"]) <= _VERSION:
            if not isinstance(fields["text"], str):
                raise TypeError("'text' is not a text")
            fields["text"].encode()  # JSON can hold half a character, which nothing can show.
            return Notes(fields["text"], tuple(Label(**each) for each in fields["labels"]))
    except KeyError as error:
        raise InputError(f"is damaged: it lacks {error}. {_ADVICE}", where) from None
    except (ValueError, TypeError, OverflowError, RecursionError, InputError) as error:
        raise InputError(f"is damaged: {error}. {_ADVICE}", where) from None
    raise InputError(
        f"has format {version}, and this version reads up to {_VERSION}. Upgrade thrusterbench",
        where,
    )


def save_notes(recording: Path, notes: Notes) -> None:
    """Earlier notes are replaced only by a complete file, and never if they cannot be read."""
    read_notes(recording)
    path = notes_path(recording)
    content = json.dumps(
        {"format_version": _VERSION, **asdict(notes)}, indent=1, ensure_ascii=False
    )
    encoded = f"{content}\n".encode(errors="replace")
    if len(encoded) > MAX_BYTES:
        raise InputError(f"would pass the limit of {MAX_BYTES / 1e6:g} MB", Where(str(path)))
    with whole_file(path) as file:
        file.write(encoded)
