"""A file that appears whole or not at all."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from scenarios.errors import InputError, Where


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """As with writing in place, a link stays a link, and permissions hold. Raises InputError."""
    with writing(path):
        target = Path(os.path.realpath(path))
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise PermissionError(errno.EACCES, "it is read-only, or not a file")
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{uuid4().hex}.draft")
        try:
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            with suppress(OSError):  # It is new, or its disk has no permissions.
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            with suppress(OSError):
                draft.unlink()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write into an InputError."""
    try:
        yield
    except OSError as error:
        if error.errno is None:  # Not the system's, so perhaps a caller's way to cancel.
            raise
        raise InputError(f"cannot be written: {error.strerror}", Where(str(path))) from None
