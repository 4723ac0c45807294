"""A process that runs the simulated cells whose numbers it is sent."""

import os
import queue
import threading
import time

from bench.child import Parent

_GRACE = 3.0  # s to complete a recording after a stop. The next start recovers one that is cut off.


def main() -> None:
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # before numpy loads: each core has a worker
    from bench.campaigns.cells import CellRunner

    parent = Parent()
    plan, ledger = parent.job
    runner = CellRunner(plan, ledger)
    numbers: queue.SimpleQueue[int | None] = queue.SimpleQueue()

    def listen() -> None:
        while (line := parent.line().strip()).isdigit():
            numbers.put(int(line))
        runner.stop(line or "the campaign's program ended")
        numbers.put(None)
        time.sleep(_GRACE)
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while number := numbers.get():
        parent.reply(runner.run(plan.campaign.cells[number - 1]))
    os._exit(0)  # The listener may still hold standard input, which would block a normal exit.


if __name__ == "__main__":
    main()
