"""Child processes that take a pickled job, and then lines of text or objects, on standard input.

`multiprocessing` would run the user's main script again in the child, and with it their bench.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
from contextlib import suppress
from typing import IO, Any


class Child:
    def __init__(self, module: str, job: object) -> None:
        # In a session or, on Windows, a hidden console of its own, the child is not hit when the
        # terminal is interrupted or closed. It hears of that from us, or by the end of its input.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self.pid = self._process.pid
        self.post(job)

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def send(self, line: str) -> None:
        self._write(" ".join(line.split()).encode(errors="replace") + b"\n")

    def post(self, value: object) -> None:
        """For a child that takes objects, and no lines."""
        self._write(pickle.dumps(value))

    def receive(self) -> Any:
        """Wait for what the child passes to `reply`. None if it ended without."""
        assert self._process.stdout
        return _next_object(self._process.stdout)

    def kill(self) -> None:
        if sys.platform == "win32":
            self._process.kill()
        elif self._process.returncode is None:
            # With any workers that it has forked, which would hold its pipes open for ever.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)

    def close(self) -> None:
        """End the child's input, and wait for it."""
        with suppress(OSError):
            self._process.communicate()

    def _write(self, data: bytes) -> None:
        assert self._process.stdin
        with suppress(OSError, ValueError):  # A child that has ended needs no more orders.
            # Unbuffered, so that a signal handler or another thread may send too.
            rest = memoryview(data)
            while rest:
                rest = rest[os.write(self._process.stdin.fileno(), rest) :]


class Parent:
    """The child's side."""

    def __init__(self) -> None:
        self._input = os.fdopen(os.dup(0), "rb")
        self._output = os.fdopen(os.dup(1), "wb")
        # A lab's code must neither take our input nor print among our replies. On Windows, a
        # library that only looks at standard input as it loads would wait for our own read.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr  # It is flushed by the line, and can print any character.
        self.job = pickle.load(self._input)

    def line(self) -> str:
        """The next line, or "" once the parent is gone."""
        return self._input.readline().decode()

    def receive(self) -> Any:
        """What the parent posts next, or None once it is gone."""
        return _next_object(self._input)

    def reply(self, value: object) -> None:
        with suppress(OSError):
            self._output.write(pickle.dumps(value))
            self._output.flush()


def _next_object(pipe: IO[bytes]) -> Any:
    try:
        return pickle.load(pipe)
    except (EOFError, pickle.UnpicklingError):
        return None


def favour_timing() -> None:
    """For a child that has loaded its modules, and must now answer within a tick."""
    gc.freeze()  # A full collection over those modules takes 50 ms.
    sys.setswitchinterval(0.0002)
    if sys.platform != "win32":
        with suppress(PermissionError):
            os.nice(-10)  # Threads that start later inherit it.
