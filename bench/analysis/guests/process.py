"""The process of a lab's diagnoser. It is sent nothing but the channels that it declared."""

import os
import pickle
import queue
import sys
import threading
import traceback
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from bench.analysis.guests.contract import Breach, as_rows, declare
from bench.child import Parent
from diagnosis.protocol import Block

ENTRY_POINTS = "thrusterbench.diagnosers"


def _load(origin: str, pickled: bytes) -> tuple[Any, str]:
    sys.path.append(str(Path.cwd()))
    if pickled or ":" in origin:
        module, _, name = origin.rpartition(":")
        if not pickled and (module.endswith(".py") or "/" in module or "\\" in module):
            raise Breach("is a path. Write package.module:Class, from the current folder")
        return pickle.loads(pickled) if pickled else resolve_name(origin), name.split(".")[-1]
    installed = entry_points(group=ENTRY_POINTS)
    if origin not in installed.names:
        others = "".join(f" or {name}" for name in sorted(installed.names))
        raise Breach(f"is not installed. Write package.module:Class{others}")
    return installed[origin].load(), origin


def _serve(parent: Parent, blocks: queue.SimpleQueue[Block]) -> None:
    origin, pickled, thruster = parent.job
    cls, name = _load(origin, pickled)
    declared = declare(cls, name, origin)
    diagnoser = cls(thruster) if thruster else None
    parent.reply(declared)
    while diagnoser is not None:
        block = blocks.get()
        first, last = block["time"][[0, -1]]
        parent.reply(as_rows(declared, diagnoser.update(block), first, last) or {})


def _explain(error: BaseException) -> str:
    if isinstance(error, Breach):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    # The outermost frame that is the lab's says more than the depths of a library.
    own = [f for f in frames if f.name in ("update", "__init__", "<module>")][:1]
    place = "".join(f" ({Path(f.filename).name}, line {f.lineno})" for f in own)
    return f"raised {type(error).__name__}: {error}"[:500] + place


def main() -> None:
    parent = Parent()
    blocks: queue.SimpleQueue[Block] = queue.SimpleQueue()

    def listen() -> None:
        while (block := parent.receive()) is not None:
            blocks.put(block)
        os._exit(0)  # Even a diagnoser that hangs must not outlive its run.

    if sys.platform != "win32":
        os.nice(5)  # Control comes first.
    threading.Thread(target=listen, daemon=True).start()
    try:
        _serve(parent, blocks)
    except BaseException as error:
        parent.reply(_explain(error))
    os._exit(0)  # The listener still holds standard input, which would block a normal exit.


if __name__ == "__main__":
    main()
