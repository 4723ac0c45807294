"""How long commands take to start, as whole processes, beside `import qcodes`."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec

# The application as it starts, but for leaving as soon as the window has been drawn.
WINDOW = """
import os
from PySide6.QtWidgets import QApplication
def until_drawn(app):
    while not any(window.isExposed() for window in app.topLevelWindows()):
        app.processEvents()
    app.processEvents()
    os._exit(0)
QApplication.exec = until_drawn
from bench.cli import main
main()
"""


def seconds(*arguments, **environment):
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"THRUSTERBENCH_STATE": folder} | environment
        start = time.perf_counter()
        command = [sys.executable, *arguments]
        subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
        return time.perf_counter() - start


def main():
    commands = {
        "--help": ("-m", "bench", "--help"),
        "check demo": ("-m", "bench", "check", "demo"),
        "window on screen": ("-c", WINDOW),
        "run entanglement": ("-m", "bench", "run", "entanglement"),
    }
    if find_spec("qcodes"):
        commands["import qcodes, alone"] = ("-c", "import qcodes")
    for name, arguments in commands.items():
        print(f"{name:28} {statistics.median(seconds(*arguments) for _ in range(5)):5.2f} s")
    with tempfile.TemporaryDirectory() as empty:
        first = seconds("-m", "bench", "run", "demo", NUMBA_CACHE_DIR=empty)
    print(f"{'run demo, compiling':28} {first:5.2f} s")


if __name__ == "__main__":
    main()
